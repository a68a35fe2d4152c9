import { Contrast, Moon, Sun } from "lucide-react";
import { useLayoutEffect, useState } from "react";

const THEMES = {
  system: { icon: Contrast, next: "light" },
  light: { icon: Sun, next: "dark" },
  dark: { icon: Moon, next: "system" },
} as const;

function storedTheme(): keyof typeof THEMES {
  const stored = localStorage.getItem("theme");
  return stored === "light" || stored === "dark" ? stored : "system";
}

export function ThemeButton() {
  const [theme, setTheme] = useState(storedTheme);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem("theme", theme);
  }, [theme]);

  const { icon: Icon, next } = THEMES[theme];
  const label = `Theme: ${theme}. Switch to ${next}`;
  return (
    <button type="button" className="button quiet icon" aria-label={label} title={label} onClick={() => setTheme(next)}>
      <Icon />
    </button>
  );
}
