import "./saving.css";
import { Download } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { notify } from "../parts/toasts.js";
import { linksIn } from "./links-in.js";
import { useReceive } from "./use-receive.js";

/** A dropdown or a tick box keeps the focus after it is used, and has no use for text. */
const takesText = (target: EventTarget | null) =>
  target instanceof Element && target.closest("input:not([type=checkbox], [type=radio]), textarea, dialog") !== null;

function filesIn({ items }: DataTransfer): File[] {
  return [...items].flatMap((item) => {
    const file = item.getAsFile();
    if (!file || !item.webkitGetAsEntry()?.isDirectory) return file ?? [];
    notify({ tone: "bad", text: `${file.name} is a folder. Drop the files in it, or give it to “intake add”.` });
    return [];
  });
}

/** Saves whatever is pasted or dropped, on any page. */
export function PasteAndDrop() {
  const { receive, offer } = useReceive();
  const [isOver, setOver] = useState(false);

  const take = useEffectEvent((event: Event, data: DataTransfer) => {
    event.preventDefault();
    // Cells copied from a spreadsheet come with a picture of them. A picture copied from a page comes with its link.
    const isLinks = /https?:\/\//i.test(data.getData("text/plain")) && !/<img\b/i.test(data.getData("text/html"));
    if (data.files.length > 0 && !isLinks) return void receive(filesIn(data));
    const links = linksIn(data.getData("text/uri-list") || data.getData("text/plain"));
    if (links.length > 0) void receive(links);
    else notify({ tone: "bad", text: "There is no link in that. A link looks like https://example.com/page." });
  });

  useEffect(() => {
    const listening = new AbortController();
    const on = <Type extends keyof WindowEventMap>(type: Type, listener: (event: WindowEventMap[Type]) => void) =>
      addEventListener(type, listener, { signal: listening.signal });

    // A card that is dragged a little by accident is not something to save.
    let isOwnDrag = false;
    // What is copied from a document comes as text and as a picture of it. A field gets the text.
    const isOurs = (event: Event, data: DataTransfer | null): data is DataTransfer =>
      data !== null && !(takesText(event.target) && data.types.includes("text/plain"));

    on("paste", (event) => isOurs(event, event.clipboardData) && take(event, event.clipboardData));
    on("dragstart", () => {
      isOwnDrag = true;
    });
    // A card that left the page while it was dragged sends no dragend.
    for (const type of ["dragend", "pointerover"] as const) {
      on(type, () => {
        isOwnDrag = false;
      });
    }
    on("dragover", (event) => {
      // A failed item has taken it, as its own page.
      const isWanted = !event.defaultPrevented && !isOwnDrag && isOurs(event, event.dataTransfer);
      if (isWanted) event.preventDefault();
      setOver(isWanted);
    });
    on("dragleave", ({ relatedTarget }) => relatedTarget === null && setOver(false));
    on("drop", (event) => {
      setOver(false);
      if (!event.defaultPrevented && !isOwnDrag && isOurs(event, event.dataTransfer)) take(event, event.dataTransfer);
    });
    return () => listening.abort();
  }, []);

  return (
    <>
      {isOver && (
        <div className="drop-cover">
          <Download /> Drop to save
        </div>
      )}
      {offer}
    </>
  );
}
