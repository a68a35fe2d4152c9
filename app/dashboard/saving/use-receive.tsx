import { useState } from "react";
import { FormDialog } from "../parts/dialog.js";
import { notify } from "../parts/toasts.js";
import { isCollection, isImageOrPdf } from "./links-in.js";
import { describeRefusal, importFile, saveAll } from "./save.js";

const isFile = (source: string | File) => source instanceof File;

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
    const found = sources.filter(isFile).filter((file) => (isOnImports ? !isImageOrPdf(file) : isCollection(file)));
    if (found.length > 0 && !isOnImports) setCollections(found);
    else void importAll(found);
    const refused = await saveAll(sources.filter((source) => !(isFile(source) && found.includes(source))));
    for (const refusal of refused) notify({ tone: "bad", text: describeRefusal(refusal) });
  };

  const offer = collections.length > 0 && (
    <FormDialog title="Import these links?" action="Import" onSubmit={() => importAll(collections)} onClose={close}>
      <p>
        Every link in <strong>{collections.map(({ name }) => name).join(", ")}</strong> becomes an item, with its title,
        tags and date. You can follow the import, and cancel it.
      </p>
    </FormDialog>
  );
  return { receive, offer };
}
