// The frame round every page of the dashboard and the admin.

// "/" goes to the search box, unless it is being typed into a field.
document.addEventListener("keydown", (event) => {
  const typing = event.target.closest("input, textarea, select, [contenteditable]");
  if (event.key !== "/" || typing || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  const box = document.getElementById("find");
  box.focus();
  box.select();
});

// On a phone the navigation scrolls sideways.
for (const current of document.querySelectorAll(":is(.sidebar, .admin-tabs) [aria-current]")) {
  current.parentElement.scrollTo({ left: current.offsetLeft - innerWidth / 3 });
}
