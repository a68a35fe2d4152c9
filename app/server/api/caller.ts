/** Who sent a request. Without `INTAKE_TOKEN`, everyone is the operator. */
export type Caller = {
  /** Holds `INTAKE_TOKEN` itself, as opposed to a named token. */
  isOperator: boolean;
  /** The named token, which the operator has none of. */
  token?: { id: string; name: string };
  /** The only owner whose items the caller may see. With none, it sees everyone's. */
  owner?: string;
  isReadOnly: boolean;
};

export const OPERATOR: Caller = { isOperator: true, isReadOnly: false };
