import { existsSync, readFileSync } from "node:fs";
import { Script } from "node:vm";
import { exitCodes } from "../base/errors.js";
import { replaceFile } from "../base/files.js";
import { NEEDS_WSL } from "../base/install.js";
import { homeFrom } from "../store/home.js";

// Node's half of the `mesh` executable. Compiling the bundle costs more than most commands do, so V8's compiled code is
// kept for each command word: beside `config/`, never in `state/` or the temp folder, which sandboxed agents can write.

declare const MESH_BUILD: string;
/** The commands that the smaller bundle holds. */
declare const MESH_EVERYDAY: string[];

if (process.platform === "win32") {
  console.error(NEEDS_WSL);
  process.exit(4);
}

const argv = process.argv.slice(2);
const home = homeFrom(process.env);
const word =
  argv.find((arg, index) => /^[a-z]{2,12}$/.test(arg) && !/^--(as|mesh)$/.test(argv[index - 1] ?? "")) ?? "help";
const moment = word === "hook" && /^[a-z-]{2,16}$/.test(argv[1] ?? "") ? `-${argv[1]}` : "";
// These flags send a command down a path of its own.
const paths = ["--wait", "--hook", "--commit", "--working", "--keyword"].filter((flag) => argv.includes(flag)).join("");
const source = MESH_EVERYDAY.includes(argv[0] ?? "") ? "everyday" : "cli";
const cacheFile = `${home.root}/cache/${word}${moment}${paths}-${source}-${process.version}.bin`;
const stamp = Buffer.from(MESH_BUILD);

function readCache(): Buffer | undefined {
  try {
    const cache = readFileSync(cacheFile);
    // V8 checks only the length of the source, so the build's hash is checked here.
    return cache.subarray(0, stamp.length).equals(stamp) ? cache.subarray(stamp.length) : undefined;
  } catch {
    return undefined;
  }
}

const filename = `${__dirname}/${source}.cjs`;
const cachedData = readCache();
// The build escapes everything outside ASCII, and wraps the bundle in a function.
const script = new Script(readFileSync(filename, "latin1"), { filename, cachedData });
const bundle = { exports: {} as typeof import("./main.js") };
script.runInThisContext()(bundle, require, __dirname, MESH_BUILD);

bundle.exports.main(argv).then((status) => {
  // A closed gate, or mail that is kept back, has run as much of the code as success has.
  const hasRun = status === 0 || status === exitCodes.stopped;
  if ((!cachedData || script.cachedDataRejected) && hasRun && existsSync(home.database)) {
    try {
      replaceFile(cacheFile, Buffer.concat([stamp, script.createCachedData()]));
    } catch {
      // In a sandbox the folder is read-only, and the command is only slower.
    }
  }
  process.exit(status);
});
