export function split(text: string): string[] {
  return text.match(/\S+/g) ?? [];
}
