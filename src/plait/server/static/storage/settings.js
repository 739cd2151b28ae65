// Settings, which survive a reload. A new tab starts with those that any tab set last.

export const setting = (name) => sessionStorage.getItem(name) ?? localStorage.getItem(name);

export function saveSetting(name, value) {
  try {
    for (const storage of [sessionStorage, localStorage]) storage.setItem(name, value);
  } catch { // the storage is full, which saving a recording reports
  }
}

export function forgetSetting(name) {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(name);
}

/** Give a form control its saved value, and save each new one. */
export function remember(control) {
  const property = control.type === "checkbox" ? "checked" : "value";
  const saved = JSON.parse(setting(control.id));
  const isOffered = !control.options || [...control.options].some(({ value }) => value === saved);
  if (saved !== null && isOffered) control[property] = saved;
  control.addEventListener("input", () => saveSetting(control.id, JSON.stringify(control[property])));
}
