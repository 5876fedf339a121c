import { Reply, env, feeds, fs, http } from "trommel-sdk";

interface Note {
  /** Where to keep it. */
  path: string;
  style?: { repeat: number; case?: "upper" | "lower" } | null;
}

/** Save a note. */
export function save({ path, style }: Note): Reply<string> {
  const text = env.var("NOTE").repeat(style?.repeat ?? 1);
  fs.write(path, style?.case === "upper" ? text.toUpperCase() : text);
  return new Reply(`${fs.read(path).length} bytes in ${fs.list("notes")[0]}`, fs.read_to_string(path));
}

export const titles = ({ url }: { url: string }) => {
  const response = new http.Request("GET", url).header("x-key", "k").timeout(60).send();
  response.error_for_status(); // status
  return [feeds.parse_response(response)[0].title, feeds.parse(response.bytes())[0].title];
};
