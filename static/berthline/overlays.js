// The times of a grant or a maintenance window are typed in the reader's own time zone, which the form names.

const select = document.querySelector("select[name$=zone]");
const { timeZone } = Intl.DateTimeFormat().resolvedOptions();

if (select && ![...select.options].some((option) => option.value === timeZone)) {
  // A time that is already filled in keeps the zone that it was typed in.
  const isBlank = !select.form.querySelector("[name$=until]").value;
  select.add(new Option(timeZone, timeZone, false, isBlank));
}
