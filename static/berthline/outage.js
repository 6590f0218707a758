// Loads the page that was asked for, once the server can make it.

const RETRY_MS = 3000;

async function tryAgain() {
  const response = await fetch(location.href, { method: "HEAD", redirect: "manual" }).catch(() => null);
  if (response && response.status < 502) location.reload();
  else setTimeout(tryAgain, RETRY_MS);
}

setTimeout(tryAgain, RETRY_MS);
