import { FileText } from "lucide-react";
import { useState } from "react";
import { isListOfLinks } from "../../contract/link-list.js";
import { Button } from "../parts/button.js";
import { FormDialog } from "../parts/dialog.js";
import { notify } from "../parts/toasts.js";
import { isBinaryDocument } from "./links-in.js";
import { importFile, notSaved, saveAll } from "./save.js";

const isFile = (source: string | File) => source instanceof File;

async function save(sources: (string | File)[]): Promise<void> {
  for (const { source, error } of await saveAll(sources)) notify({ tone: "bad", text: notSaved(source), error });
}

/** Saves links and files. For files of links it gives a dialog to render, which offers to import them. */
export function useReceive(onDone?: () => void) {
  const [collections, setCollections] = useState<File[]>([]);

  const close = () => {
    setCollections([]);
    onDone?.();
  };

  const importAll = async (files: File[]) => {
    close();
    for (const file of files) await importFile(file);
  };

  const receive = async (sources: (string | File)[]) => {
    const isOnImports = location.pathname === "/imports";
    const found: File[] = [];
    for (const file of sources.filter(isFile)) {
      // A file that cannot be read is left to the upload, which says so.
      if (isOnImports ? !isBinaryDocument(file) : await isListOfLinks(file).catch(() => false)) found.push(file);
    }
    if (found.length > 0 && !isOnImports) setCollections(found);
    else void importAll(found);
    await save(sources.filter((source) => !(isFile(source) && found.includes(source))));
  };

  const offer = collections.length > 0 && (
    <FormDialog title="Import these links?" action="Import" onSubmit={() => importAll(collections)} onClose={close}>
      <p>
        Every link in <strong>{collections.map(({ name }) => name).join(", ")}</strong> becomes an item, with its title,
        tags and date. You can follow the import, and cancel it.
      </p>
      {!collections.some(({ name }) => /\.zip$/i.test(name)) && (
        <div className="row">
          <Button
            icon={FileText}
            onPress={() => {
              close();
              void save(collections);
            }}
          >
            {collections.length > 1 ? "Save them as documents instead" : "Save it as a document instead"}
          </Button>
        </div>
      )}
    </FormDialog>
  );
  return { receive, offer };
}
