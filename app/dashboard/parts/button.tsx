import type { LucideIcon } from "lucide-react";
import { type ReactNode, useRef } from "react";

type Props = {
  icon?: LucideIcon;
  /** Classes of parts.css, such as `primary` or `quiet small`. */
  look?: string;
  label?: string;
  isBusy?: boolean;
  /** For a button that is on or off. */
  isPressed?: boolean;
  tabIndex?: number;
  children?: ReactNode;
};

/** A double-click presses it once. While busy it keeps the focus, which a disabled button would lose. */
export function Button(props: Props & { onPress?: () => void }) {
  const { icon: Icon, look = "", label, isBusy, isPressed, tabIndex, onPress, children } = props;
  return (
    <button
      type={onPress ? "button" : "submit"}
      className={`button ${look}`}
      aria-label={label}
      title={children ? undefined : label}
      aria-disabled={isBusy}
      aria-pressed={isPressed}
      tabIndex={tabIndex}
      onClick={(event) => (isBusy || event.detail > 1 ? event.preventDefault() : onPress?.())}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}

type FileProps = Props & { accept?: string; multiple?: boolean; onChoose: (files: [File, ...File[]]) => void };

export function FileButton({ accept, multiple, onChoose, ...button }: FileProps) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button {...button} onPress={() => input.current?.click()} />
      <input
        ref={input}
        type="file"
        hidden
        accept={accept}
        multiple={multiple}
        onChange={({ currentTarget }) => {
          const [first, ...others] = currentTarget.files ?? [];
          // Or choosing the same file again would be no change.
          currentTarget.value = "";
          if (first) onChoose([first, ...others]);
        }}
      />
    </>
  );
}
