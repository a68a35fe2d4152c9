import { text } from "node:stream/consumers";
import type { Engine } from "../engine.js";
import { refusal } from "../refusal.js";
import { newId } from "../store.js";
import type { Routes } from "./route.js";

/** Trigger.dev's limit for an output. */
const MOST_MB = 10;

/** The SDK uploads a payload or an output of over 128 KB, and then sends the upload's id in its place. */
export const uploadRoutes = ({ uploads }: Engine, url: string): Routes => ({
  "PUT /api/v2/packets/*"() {
    const upload = { id: newId("upload") };
    uploads.add(upload);
    uploads.retire(upload);
    return { presignedUrl: `${url}/uploads/${upload.id}`, storagePath: upload.id };
  },

  async "PUT /uploads/*"(request, id) {
    const upload = uploads.get(id);
    if (!upload) throw refusal(404, "Not found");
    if (!(Number(request.headers["content-length"]) <= MOST_MB * 2 ** 20)) {
      throw refusal(413, `A payload or an output can have at most ${MOST_MB} MB.`);
    }
    upload.packet = { data: await text(request), dataType: request.headers["content-type"] ?? "application/json" };
    return {};
  },
});
