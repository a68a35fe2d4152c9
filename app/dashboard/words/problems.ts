function asSentence(problem: string): string {
  const [, field, why] = /^(\w+)[\w.]*: (.+)/s.exec(problem) ?? [];
  if (!why) return problem;
  return /^\p{Lu}/u.test(why) ? why : `The ${field} ${why.replace(/^expected/, "must be")}.`;
}

/** The API puts a field's path before each problem, as in `tags.0: A tag can have…`. That is for programs. */
export function readProblems(message: string): { field?: string; text: string } {
  const sentences = message.split(/; (?=[\w.]+: )/).map(asSentence);
  return { field: /^(\w+)[\w.]*: /.exec(message)?.[1], text: [...new Set(sentences)].join(" ") };
}
