import { type CallToolResult, Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { exitCodes } from "../base/errors.js";
import { VERSION } from "../base/install.js";
import { cut, printable } from "../base/text.js";
import type { Origin } from "../directory/identity.js";
import type { Catalog, Channel } from "../operations/operation.js";
import { perform } from "../operations/perform.js";
import type { Runtime } from "../operations/runtime.js";
import { explainFault } from "../store/faults.js";
import { boundsOfServer } from "./bounds.js";
import { groupCommit } from "./group-commit.js";
import { RESULT_BYTES, STRUCTURED_BYTES } from "./limits.js";
import { INSTRUCTIONS, loadTools } from "./tools.js";

/** The operations that only write, and finish without waiting. */
const SENDS = new Set(["send", "reply", "broadcast"]);

function textResult(text: string): CallToolResult {
  const shown = cut(text, RESULT_BYTES);
  return {
    content: [{ type: "text", text: shown === text ? text : `${shown}\n[cut: ask for less, or use the shell]` }],
  };
}

const structured = (output: unknown) =>
  Array.isArray(output)
    ? { items: output }
    : typeof output === "object" && output
      ? (output as Record<string, unknown>)
      : {};

/** Whether a result's JSON is within the limit. It stops writing once it cannot be, as a result may hold megabytes. */
function fits(json: object): boolean {
  let left = STRUCTURED_BYTES;
  const text = JSON.stringify(json, (_key, value) => {
    if (typeof value === "string") left -= value.length;
    return left < 0 ? undefined : value;
  });
  return left >= 0 && Buffer.byteLength(text) <= STRUCTURED_BYTES;
}

/** Serves MCP on standard input and output until the client closes them, or `signal` aborts. */
export async function serve(runtime: Runtime, origin: Origin, cliCatalog: Catalog, signal: AbortSignal): Promise<void> {
  const tools = await loadTools(cliCatalog);
  const inGroup = groupCommit(runtime, process.stdout);
  const running = new Set<Promise<unknown>>();
  // Codex strips the server's environment, and names its session in each call.
  let lastOrigin = origin;
  const originFor = (session: unknown) => {
    const named = typeof session === "string" ? session : undefined;
    if (lastOrigin.session !== named) lastOrigin = { ...origin, session: named };
    return lastOrigin;
  };

  async function answer(
    name: string,
    args: Record<string, unknown>,
    session: unknown,
    cancelled: AbortSignal,
  ): Promise<CallToolResult> {
    const request = await tools.resolve(name, args);
    const from = originFor(session);
    if ("help" in request) return textResult(request.help);
    const { operation, input, as = from.as, mesh = from.mesh, command } = request;
    const notes: string[] = [];
    const isSend = SENDS.has(operation.name);
    let text = "Nothing.";
    const channel: Channel = {
      note: (text) => notes.push(text),
      bounded: true,
      signal: cancelled,
      deliver(output, asText) {
        // The result of a cancelled call is dropped, so it must not count as read.
        if (!isSend) cancelled.throwIfAborted();
        if (output !== undefined) text = asText();
      },
    };
    // Only a whole command can name a path. An import asks for the bounds at each file of a folder.
    let folders: string[] | undefined;
    const bounds = () => (folders ??= boundsOfServer(runtime, from));
    const called = command ? { ...from, as, mesh, command, bounds } : from;
    const run = () => perform(runtime, operation, input, called, channel);
    const output = await (isSend ? inGroup(run) : run());
    const json = structured(output);
    const structuredContent =
      isSend || fits(json) ? json : { omitted: "The JSON is too large for MCP. Ask for less, as with --limit." };
    const result = { ...textResult(printable([text, ...notes].join("\n"))), structuredContent };
    // A question that stays queued is no error, and a model that took it for one would ask again.
    const failure = operation.failure?.(output);
    return failure && failure !== "timeout" ? { ...result, isError: true } : result;
  }

  function failed(error: unknown): CallToolResult {
    const { code, message } = explainFault(error, runtime.home);
    return {
      ...textResult(printable(message)),
      structuredContent: { error: { code, message, exit: exitCodes[code] } },
      isError: true,
    };
  }

  const connection = serveStdio(() => {
    const server = new Server(
      { name: "agent-mesh", version: VERSION },
      { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
    );
    server.setRequestHandler("tools/list", () => ({ tools: tools.list }));
    server.setRequestHandler("tools/call", ({ params }, { mcpReq }) => {
      const result = answer(params.name, params.arguments ?? {}, mcpReq._meta?.sessionId, mcpReq.signal)
        .catch(failed)
        .finally(() => running.delete(result));
      running.add(result);
      return result;
    });
    return server;
  });

  await new Promise((resolve) => {
    process.stdin.once("close", resolve).once("end", resolve);
    signal.addEventListener("abort", resolve);
  });
  await connection.close();
  await Promise.all(running);
}
