import { useState } from "react";
import { Button, FileButton } from "../parts/button.js";
import { Dialog } from "../parts/dialog.js";
import { importFile } from "../saving/save.js";

const ENCODINGS = {
  "utf-8": "Unicode",
  "windows-1252": "Western European",
  macintosh: "Western European, on a Mac",
  "windows-1250": "Central European",
  "windows-1257": "Baltic",
  "windows-1251": "Cyrillic",
  "windows-1253": "Greek",
  "windows-1254": "Turkish",
  "windows-1255": "Hebrew",
  "windows-1256": "Arabic",
  "windows-874": "Thai",
  "windows-1258": "Vietnamese",
  gb18030: "Simplified Chinese",
  big5: "Traditional Chinese",
  shift_jis: "Japanese",
  "euc-kr": "Korean",
};

/** Says which legacy encoding a file was read in, and offers another. */
export function EncodingChoice({ readAs }: { readAs: string }) {
  const [chosen, setChosen] = useState<string>();
  const close = () => setChosen(undefined);
  return (
    <>
      <p className="row faint import-encoding">
        Read as {readAs}.
        <Button look="small" onPress={() => setChosen(readAs === "windows-1252" ? "macintosh" : "windows-1252")}>
          Wrong letters?
        </Button>
      </p>
      {chosen && (
        <Dialog title="Import it in another encoding" onClose={close}>
          <div className="stack">
            <p>Choose the same file again. Titles, tags and notes are corrected, except those that you have edited.</p>
            <label className="field">
              Encoding
              <select value={chosen} onChange={({ target }) => setChosen(target.value)}>
                {Object.entries(ENCODINGS).map(([name, use]) => (
                  <option key={name} value={name}>
                    {use} ({name})
                  </option>
                ))}
              </select>
            </label>
            <div className="row end">
              <FileButton
                look="primary"
                onChoose={([file]) => {
                  close();
                  void importFile(file, { encoding: chosen });
                }}
              >
                Choose the file
              </FileButton>
            </div>
          </div>
        </Dialog>
      )}
    </>
  );
}
