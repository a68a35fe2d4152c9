import { useMutation } from "@tanstack/react-query";
import { Paperclip } from "lucide-react";
import { useState } from "react";
import { FileButton } from "../parts/button.js";
import { FormDialog } from "../parts/dialog.js";
import { linksIn } from "./links-in.js";
import { notSaved, saveAll } from "./save.js";
import { useReceive } from "./use-receive.js";

export function AddDialog({ onClose }: { onClose: () => void }) {
  const [text, setText] = useState("");
  const { receive, offer } = useReceive(text.trim() ? undefined : onClose);
  const save = useMutation({
    meta: { showsOwnError: true },
    mutationFn: async () => {
      const links = linksIn(text);
      const linkless = text.split("\n").filter((line) => line.trim() && linksIn(line).length === 0);
      const refused =
        links.length > 0
          ? [
              ...(await saveAll(links)),
              ...linkless.map((source) => ({ source, error: new Error("There is no link in that line.") })),
            ]
          : await saveAll([text]);
      if (!refused[0]) return onClose();
      // What was refused stays, to be corrected.
      setText(refused.map(({ source }) => source).join("\n"));
      const { source, error } = refused[0];
      throw new Error(`${notSaved(source)} ${error.message}`, { cause: error });
    },
  });

  return (
    offer || (
      <FormDialog
        title="Add to the library"
        action="Save"
        state={save}
        onSubmit={() => save.mutate()}
        onClose={onClose}
      >
        <label className="field">
          Links
          <textarea
            rows={3}
            required
            inputMode="url"
            autoCapitalize="none"
            spellCheck={false}
            placeholder="https://example.com/page"
            value={text}
            onChange={({ target }) => setText(target.value)}
            onKeyDown={(event) => {
              if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
              event.preventDefault();
              if (!save.isPending) event.currentTarget.form?.requestSubmit();
            }}
          />
        </label>
        <div className="drop-zone">
          <FileButton icon={Paperclip} multiple onChoose={receive}>
            Choose files
          </FileButton>
          <p className="faint">
            Images, PDFs, Word, text, Markdown or HTML. You can also paste or drop them on any page.
          </p>
        </div>
      </FormDialog>
    )
  );
}
