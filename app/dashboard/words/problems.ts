/** The API puts a field's path before each problem, as in `tags.0: A tag can have…`. That is for programs. */
export function readProblems(message: string): { field?: string; text: string } {
  const sentences = message.split(/; (?=[\w.]+: )/).map((problem) => problem.replace(/^[\w.]+: (?=\p{Lu})/u, ""));
  return { field: /^(\w+)[\w.]*: /.exec(message)?.[1], text: [...new Set(sentences)].join(" ") };
}
