import "./pdf.css";
import { useMutation } from "@tanstack/react-query";
import { FileX, LoaderCircle } from "lucide-react";
import { useEffect, useState } from "react";
import type { ItemView } from "../../../contract/items.js";
import { afterOutage } from "../../api/client.js";
import { Button } from "../../parts/button.js";
import { Problem } from "../../parts/dialog.js";
import { Empty } from "../../parts/states.js";
import { Aside } from "../reader.js";
import { Pages } from "./pages.js";
import { PdfThread } from "./pdf-thread.js";

/** `shapes` is null while the file waits for its password. */
type Opened = { thread: PdfThread; shapes: number[] | null };

/** The item's PDF as it was printed. A new version is a new file, and so needs a new view. */
export function PdfView({ item }: { item: ItemView }) {
  return (
    <>
      {item.note && <Aside title="Your note" text={item.note} />}
      <Original key={item.version} item={item} path={item.originalUrl ?? ""} />
    </>
  );
}

function Original({ item, path }: { item: ItemView; path: string }) {
  const [opened, setOpened] = useState<Opened | Error>();
  const [tries, setTries] = useState(1);
  useEffect(() => afterOutage(opened, () => setTries((last) => last + 1)), [opened]);
  useEffect(() => {
    const thread = new PdfThread();
    thread
      .call("load", [path])
      .then(() => thread.call("open", [""]))
      .then((shapes) => setOpened({ thread, shapes }), setOpened);
    return () => thread.close();
  }, [path, tries]);

  if (!opened) {
    return (
      <div role="status" aria-label="Loading" className="panel pdf loading">
        <LoaderCircle className="spin" />
      </div>
    );
  }
  if (opened instanceof Error) {
    return (
      <div className="panel">
        <Empty icon={FileX} title="This PDF cannot be shown">
          <p>{opened.message}</p>
        </Empty>
      </div>
    );
  }
  const { thread, shapes } = opened;
  if (!shapes) return <Unlock thread={thread} onOpen={(shapes) => setOpened({ thread, shapes })} />;
  return <Pages item={item} thread={thread} shapes={shapes} />;
}

function Unlock({ thread, onOpen }: { thread: PdfThread; onOpen: (shapes: number[]) => void }) {
  const open = useMutation({
    meta: { showsOwnError: true },
    gcTime: 0,
    mutationFn: async (fields: FormData) => {
      const shapes = await thread.call("open", [String(fields.get("password"))]);
      if (!shapes) throw new Error("That password is wrong.");
      onOpen(shapes);
    },
  });
  return (
    <form
      className="panel padded stack"
      onSubmit={(event) => {
        event.preventDefault();
        open.mutate(new FormData(event.currentTarget));
      }}
    >
      <p>This PDF is locked. Its password opens the pages in this browser, and is not sent anywhere.</p>
      <div className="row">
        <input name="password" type="password" aria-label="The PDF's password" required autoComplete="off" />
        <Button isBusy={open.isPending}>Show the pages</Button>
      </div>
      <Problem error={open.error} />
    </form>
  );
}
