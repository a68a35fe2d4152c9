import { Contrast, Moon, Sun } from "lucide-react";
import { useLayoutEffect, useState } from "react";

const THEMES = {
  system: { icon: Contrast, next: "light" },
  light: { icon: Sun, next: "dark" },
  dark: { icon: Moon, next: "system" },
} as const;

/** A browser that blocks site data throws at the very mention of its storage. */
function storage(): Storage | undefined {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

function storedTheme(): keyof typeof THEMES {
  const stored = storage()?.getItem("theme");
  return stored === "light" || stored === "dark" ? stored : "system";
}

export function ThemeButton() {
  const [theme, setTheme] = useState(storedTheme);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    storage()?.setItem("theme", theme);
  }, [theme]);

  const { icon: Icon, next } = THEMES[theme];
  const label = `Theme: ${theme}. Switch to ${next}`;
  return (
    <button type="button" className="button quiet icon" aria-label={label} title={label} onClick={() => setTheme(next)}>
      <Icon />
    </button>
  );
}
