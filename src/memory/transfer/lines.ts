import * as v from "valibot";
import { messageOf, usageError } from "../../base/errors.js";
import { parsed, textSchema } from "../../base/schemas.js";
import { oneLine } from "../../base/text.js";
import { topicsSchema } from "../../directory/topics.js";
import { CONTEXT_BYTES, TEXT_BYTES } from "../../mail/limits.js";
import { IMPORT_FIELD_BYTES } from "../limits.js";

/** Year-first dates, dates with the month in words, and Unix times. `01/02/2027` means two days, and is refused. */
function parseTime(typed: string): number | undefined {
  const text = typed.trim();
  if (/^\d{9,10}(\.\d+)?$/.test(text)) return Math.round(Number(text) * 1000);
  if (/^\d{12,13}$/.test(text)) return Number(text);
  const [, year, month = "", day = "", time = "00:00"] =
    /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ](.+))?$/i.exec(text) ?? [];
  const date = `${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}`;
  if (year && new Date(date).getUTCDate() !== Number(day)) return undefined;
  if (!year && !/^(?=.*\b\d{4}\b).*\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)/i.test(text)) return undefined;
  // Without a zone it is UTC, so that a file means the same on every machine.
  const zone = /(z|gmt|utc|:\d\d(\.\d+)? ?[+-]\d\d:?\d\d)$/i.test(text) ? "" : " UTC";
  const at = Date.parse((year ? `${date} ${time}` : text) + zone);
  return Number.isNaN(at) ? undefined : at;
}

const short = v.nullish(
  v.pipe(v.union([v.string(), v.number()], "must be text"), v.transform(String), textSchema(IMPORT_FIELD_BYTES)),
);

const lineSchema = v.object(
  {
    text: v.pipe(textSchema(TEXT_BYTES), v.regex(/\S/, "is empty")),
    ref: short,
    title: short,
    author: short,
    thread: short,
    at: v.nullish(parsed(parseTime, (text) => `must be a date such as 2027-01-31T09:30:00Z, not "${text}"`)),
    kind: short,
    context: v.nullish(textSchema(CONTEXT_BYTES)),
    topics: v.nullish(topicsSchema()),
    origin: short,
    supersedes: short,
  },
  "is missing",
);

/** One entry to import, and where it came from, for errors. */
export type Line = v.InferOutput<typeof lineSchema> & {
  where: string;
  /** For Markdown, the section whose earlier version this replaces: its file's real path, and its place there. */
  section?: { file: string; trail: string; nth: number };
};

export const badLine = (where: string, problem: string) => usageError(`${where}: ${problem}. Nothing was imported.`);

export function checkLine(value: unknown, where: string, unknownKeys?: Set<string>): Line {
  if (typeof value !== "object" || !value || Array.isArray(value)) throw badLine(where, 'expected {"text": "…"}');
  const fields = Object.entries(value).map(([key, field]) => [key.toLowerCase(), field] as const);
  for (const [key] of fields) if (!Object.hasOwn(lineSchema.entries, key)) unknownKeys?.add(oneLine(key, 40));
  const result = v.safeParse(lineSchema, Object.fromEntries(fields), { abortEarly: true });
  if (!result.success) throw badLine(where, `"${result.issues[0].path?.[0].key}" ${result.issues[0].message}`);
  return { ...result.output, where };
}

function parseJson(text: string, where: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw badLine(where, `not valid JSON (${oneLine(messageOf(error), 120)})`);
  }
}

/** JSON Lines, or the one array that `export --json` gives. */
export function parseLines(content: string, name: string, unknownKeys: Set<string>): Line[] {
  if (/^\s*\[/.test(content) && !/^\s*\[[^\n]*\]\s*\n\s*\S/.test(content)) {
    const items = parseJson(content, `${name}, line 1`) as unknown[];
    return items.map((item, at) => checkLine(item, `${name}, item ${at + 1}`, unknownKeys));
  }
  return content.split(/\r\n?|\n/).flatMap((line, at) => {
    const where = `${name}, line ${at + 1}`;
    return /\S/.test(line) ? [checkLine(parseJson(line, where), where, unknownKeys)] : [];
  });
}
