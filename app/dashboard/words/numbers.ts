export const number = (value: number) => value.toLocaleString();

export const counted = (value: number, one: string, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
