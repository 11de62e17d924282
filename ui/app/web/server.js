// Requests to the routes in routes.py.

export const thumbnailAddress = (id) => `/photos/${id}/thumbnail`;
export const previewAddress = (id) => `/photos/${id}/preview`;
export const originalAddress = (id) => `/photos/${id}/original`;

/** The reply's JSON. With a body it is a POST. A failure's message is a sentence for the user. */
export async function request(address, body) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(address, options).catch(() => {
    throw new Error("The app cannot be reached. Is it still running?");
  });
  const reply = await response.json().catch(() => ({ error: `The app refused that (${response.status}).` }));
  if (reply.error) throw new Error(reply.error);
  return reply;
}
