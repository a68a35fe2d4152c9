import { OPERATOR_TOKEN } from "../../../support/tokens.js";

export const send = (product, method: string, path: string, headers = {}, body = undefined) =>
  fetch(product.url + path, { method, headers, body, redirect: "manual" });

export const postToken = (product, token: string, headers = {}) =>
  send(product, "POST", "/sign-in", headers, new URLSearchParams({ token }));

/** Resolves to the headers of a browser that has signed in. */
export async function signIn(product, token = OPERATOR_TOKEN, headers = {}) {
  return { cookie: (await postToken(product, token, headers)).headers.get("set-cookie").split(";")[0] };
}

export const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

export const statusAs = async (product, headers) => (await send(product, "GET", "/api/items", headers)).status;
