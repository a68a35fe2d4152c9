// What would be refused is not offered. The server decides; these only follow it.
import type { ReactNode } from "react";
import { chosenOwner } from "../api/owner.js";
import { useServer } from "../api/server.js";

export const useMayChange = (): boolean => !useServer().caller.readOnly;

export function useMaySave(): boolean {
  const { savesContent, caller } = useServer();
  return savesContent && !caller.readOnly;
}

/** Whose a thing is, unless it is of the owner that the caller saves as, which goes without saying. */
export function useOtherOwner(owner: string): string | undefined {
  const own = useServer().caller.owner ?? chosenOwner ?? "default";
  return owner === own ? undefined : owner;
}

export const IfMayChange = ({ children }: { children: ReactNode }) => useMayChange() && children;

export const IfOperator = ({ children }: { children: ReactNode }) => useServer().caller.isOperator && children;
