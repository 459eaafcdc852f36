// Light or dark: as the reader has chosen on any page, or else as the system has it.

function followTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { classList } = document.documentElement;
  /** @type {Pick<Storage, "getItem" | "setItem"> | undefined} */
  let storage;
  try {
    storage = localStorage;
  } catch {
    // The browser blocks storage, so a choice holds for this page alone.
  }
  const apply = () => classList.toggle("dark", (storage?.getItem("jobwake-theme") ?? (system.matches ? "dark" : "")) === "dark");
  apply();
  system.addEventListener("change", apply);
  addEventListener("pageshow", apply);
  document.getElementById("theme")?.addEventListener("click", () => {
    const isDark = classList.toggle("dark");
    storage?.setItem("jobwake-theme", isDark ? "dark" : "light");
  });
}

followTheme();
