// How a failure says that a PDF needs its password. It imports nothing, because the dashboard reads it too.
const LOCKED = "This PDF is protected by a password.";

export const lockedMessage = (wasTried = false) => (wasTried ? `${LOCKED} The one that was given is wrong.` : LOCKED);

export const asksForPassword = (message: string | null | undefined) => message?.startsWith(LOCKED) ?? false;
