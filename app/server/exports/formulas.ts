// A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first. One that splits on
// semicolons also begins a cell after each semicolon and line break, whatever the quotation marks say.

const BEFORE_FORMULA = /(^|[;\n\r])(?=[ \t'"]{0,100}[-=+@＝＋－＠])/g;
const ESCAPE = /(^|[;\n\r])'(?=[ \t'"]{0,100}[-=+@＝＋－＠])/g;

export const escapeFormulas = (cell: string): string => cell.replace(BEFORE_FORMULA, "$1'");

/** Undoes `escapeFormulas` exactly: text that began with an apostrophe and a sign has been given another. */
export const unescapeFormulas = (cell: string): string => cell.replace(ESCAPE, "$1");
