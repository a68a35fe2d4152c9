import { claimFailedRetry, followItem, itemFailureHooks } from "intake-library";
import "../../observers.js";

const idIn = (request) => new URL(request.url).searchParams.get("id");

export async function POST(request) {
  return Response.json(await itemFailureHooks.trigger("read-link", { itemId: idIn(request) }), { status: 201 });
}

export async function PUT(request) {
  return new Response(null, { status: (await claimFailedRetry(idIn(request))) ? 202 : 409 });
}

export const GET = (request) => followItem(idIn(request));
