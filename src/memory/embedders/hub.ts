import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative } from "node:path";
import { errnoOf } from "../../base/errors.js";
import { replaceFile } from "../../base/files.js";
import type { Fetch } from "../../base/network.js";
import type { Env } from "../../store/home.js";
import { DOWNLOAD_SILENCE_MS } from "../limits.js";
import type { Progress } from "../progress.js";
import { TOKENIZER_FILES, WEIGHT_FILES, weightsIn } from "./model-folder.js";

// Hugging Face's own cache layout, so that a model which any of its tools has fetched is not fetched again.

function cacheOf(env: Env, model: string): string {
  const home = env.HF_HOME || join(env.XDG_CACHE_HOME || join(env.HOME || homedir(), ".cache"), "huggingface");
  return join(env.HF_HUB_CACHE || join(home, "hub"), `models--${model.replace("/", "--")}`);
}

/** The folder that holds the whole model, if the cache has one. */
export function cachedModel(env: Env, model: string): string | undefined {
  const cache = cacheOf(env, model);
  const main = join(cache, "refs", "main");
  if (!existsSync(main)) return undefined;
  const folder = join(cache, "snapshots", readFileSync(main, "utf8").trim());
  return weightsIn(folder) ? folder : undefined;
}

export const mayDownload = (env: Env): boolean => !/^(1|on|true|yes)$/i.test(env.HF_HUB_OFFLINE ?? "");

/** The hub names a file by its SHA-256, or a small one by its git object id. */
function hashOf(content: Buffer, like: string): string {
  const { createHash } = process.getBuiltinModule("node:crypto");
  const hash = like.length === 64 ? createHash("sha256") : createHash("sha1").update(`blob ${content.length}\0`);
  return hash.update(content).digest("hex");
}

async function fetchContent(fetch: Fetch, url: string, progress?: Progress): Promise<Buffer> {
  const stop = new AbortController();
  const silence = setTimeout(() => stop.abort(new Error("the server stopped sending")), DOWNLOAD_SILENCE_MS);
  try {
    const response = await fetch(url, { signal: stop.signal });
    if (!response.ok || !response.body) throw new Error(`${url} answered ${response.status}`);
    const total = Number(response.headers.get("content-length"));
    const parts: Uint8Array[] = [];
    let done = 0;
    for await (const part of response.body) {
      silence.refresh();
      parts.push(part);
      done += part.length;
      progress?.(done, Math.max(done, total));
    }
    return Buffer.concat(parts);
  } finally {
    clearTimeout(silence);
  }
}

const RENAMES = 3;

/**
 * The commit and checksum are on the hub's own answer, not on that of the storage it redirects to. A model that was
 * renamed, or typed in another letter case, first redirects within the hub, without them.
 */
async function headOf(fetch: Fetch, url: string, renames = RENAMES): ReturnType<Fetch> {
  const signal = AbortSignal.timeout(DOWNLOAD_SILENCE_MS);
  const response = await fetch(url, { method: "HEAD", redirect: "manual", signal });
  const moved = !response.headers.has("x-repo-commit") && response.headers.get("location");
  const next = moved ? new URL(moved, url) : undefined;
  return renames > 0 && next?.origin === new URL(url).origin ? headOf(fetch, next.href, renames - 1) : response;
}

/** Puts one file in the cache and gives its commit, or undefined if the model has no such file. */
async function fetchFile(env: Env, model: string, file: string, progress?: Progress): Promise<string | undefined> {
  const url = `${(env.HF_ENDPOINT || "https://huggingface.co").replace(/\/$/, "")}/${model}/resolve/main/${file}`;
  const fetch = await (await import("../../base/network.js")).fetchFor(env);
  const { status, headers } = await headOf(fetch, url);
  if (status === 404) return undefined;
  // The hub does not tell a stranger which of the two it is.
  if (status === 401) throw new Error("the hub has no such model, or it needs a login");
  const commit = /^[0-9a-f]{40}$/.exec(headers.get("x-repo-commit") ?? "")?.[0];
  const hash = /\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b/.exec(headers.get("x-linked-etag") ?? headers.get("etag") ?? "")?.[0];
  if (status >= 400 || !commit || !hash) throw new Error(`${url} answered ${status}, with no model file`);

  const blob = join(cacheOf(env, model), "blobs", hash);
  const pointer = join(cacheOf(env, model), "snapshots", commit, file);
  // Before the download, so that a cache that cannot be written costs no traffic.
  mkdirSync(dirname(pointer), { recursive: true });
  if (!existsSync(blob)) {
    const content = await fetchContent(fetch, url, progress);
    if (hashOf(content, hash) !== hash) throw new Error(`${file} arrived damaged`);
    replaceFile(blob, content, { mode: 0o644 });
  }
  try {
    if (!existsSync(pointer)) rmSync(pointer, { force: true });
    symlinkSync(relative(dirname(pointer), blob), pointer);
  } catch (error) {
    if (errnoOf(error) !== "EEXIST") throw error;
  }
  return commit;
}

/** Downloads a model into the cache and gives its folder. */
export async function downloadModel(env: Env, model: string, progress: Progress): Promise<string> {
  for (const file of TOKENIZER_FILES) {
    if (!(await fetchFile(env, model, file))) throw new Error(`it has no ${file}`);
  }
  for (const file of WEIGHT_FILES) {
    const commit = await fetchFile(env, model, file, progress);
    if (!commit) continue;
    replaceFile(join(cacheOf(env, model), "refs", "main"), commit, { mode: 0o644 });
    break;
  }
  const folder = cachedModel(env, model);
  if (!folder) throw new Error("it has no ONNX weights");
  return folder;
}
