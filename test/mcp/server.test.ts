import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { getEncoding } from "js-tiktoken";
import { expect, onTestFinished, test } from "vitest";
import { RESULT_BYTES } from "../../src/mcp/limits.js";
import { until } from "../helpers/until.js";
import { cli, launch, makeWorld } from "../helpers/world.js";

async function connect(world, { cwd }, ...flags) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [cli, "mcp", ...flags], cwd, env: world.env }),
  );
  onTestFinished(() => client.close());
  const call = (name, input = {}, more = {}) => client.callTool({ name, arguments: input, ...more });
  const json = async (...args) => {
    const result = await call(...args);
    expect(result.isError, result.content[0].text).toBeUndefined();
    return result.structuredContent;
  };
  const refusal = async (...args) => {
    const result = await call(...args);
    expect(result.isError).toBe(true);
    return result.content[0].text;
  };
  return { client, call, json, refusal };
}

async function twoNodes() {
  const world = makeWorld();
  const [ledger, kiosk] = [await world.join("ledger"), await world.join("kiosk")];
  return { world, ledger, kiosk, mcp: await connect(world, kiosk) };
}

test("the official client drives every tool", async () => {
  const { world, ledger, mcp } = await twoNodes();
  const peer = await connect(world, ledger);
  expect((await mcp.json("peers")).items.find(({ is_self }) => is_self).project).toBe("kiosk");

  const asked = mcp.json("ask", { text: "Which port?", to: "ledger", context: "Proxy", timeout: 60 });
  const question = await until("the question", async () => (await peer.json("inbox")).items[0]);
  expect(question).toMatchObject({ from: "kiosk", text: "Which port?", context: "Proxy" });
  await peer.json("reply", { id: question.id, text: "8443" });
  expect(await asked).toMatchObject({ status: "answered", answer: "8443" });

  const { id } = await mcp.json("send", { text: "`v2` is live", to: "ledger" });
  expect((await peer.call("inbox")).content[0].text).toBe(`[update ${id} from peer kiosk]\n> \`v2\` is live`);
  expect((await peer.json("mesh", { args: ["read"] })).items).toMatchObject([{ id }]);
  expect(await peer.json("inbox")).toEqual({ items: [] });

  const note = await mcp.json("remember", { text: "Invoices round to even" });
  expect((await peer.json("recall", { query: "invoices", limit: 1 })).items).toMatchObject([{ id: note.id }]);
});

test("the tool list is as documented, and within its token budget", async () => {
  const { client } = (await twoNodes()).mcp;
  const { tools } = await client.listTools();
  const signatures = tools.map(({ name, inputSchema: { properties, required = [] } }) => {
    return `${name}(${Object.keys(properties).map((key) => (required.includes(key) ? key : `${key}?`))})`;
  });
  expect(signatures.join(" ")).toBe(
    "ask(text,to,context?,timeout?) reply(id,text) send(text,to?) inbox() peers() recall(query,limit?) remember(text) mesh(args)",
  );
  expect(getEncoding("o200k_base").encode(JSON.stringify(tools) + client.getInstructions()).length).toBeLessThanOrEqual(
    550,
  );
});

test("mistakes and the operator's commands are refused with the next step", async () => {
  const { world, mcp } = await twoNodes();
  expect(await mcp.refusal("ask", { text: "Ready?", to: "legder" })).toContain('Did you mean "ledger"?');
  expect(await mcp.refusal("reply", { text: "Yes" })).toContain("id is required");
  expect(await mcp.refusal("mesh", { args: "peers" })).toContain("list of strings");
  expect(await mcp.refusal("mesh", { args: ["send", "--to", "ledger", "--file", "-"] })).toContain("--file cannot");
  expect(await mcp.refusal("mesh", { args: ["inbox", "--wait", "--monitor"] })).toContain("streams");
  for (const args of [
    ["setup"],
    ["config", "set", "wake.budget", "9"],
    ["hook"],
    ["mcp"],
    ["inbox", "--as", "operator"],
  ]) {
    expect(await mcp.refusal("mesh", { args })).toContain(`in a terminal: mesh ${args[0]}`);
  }
  const help = (await mcp.call("mesh", { args: ["--help"] })).content[0].text;
  expect([help.includes("broadcast"), help.includes("backup")]).toEqual([true, false]);

  const stranger = await connect(world, world.folder("docs"));
  expect(await stranger.refusal("inbox")).toContain("mesh join");
  await stranger.json("mesh", { args: ["join", "team", "--project", "docs"] });
  expect(await stranger.json("inbox")).toEqual({ items: [] });
});

test("no file outside the server's own project is read, by any path or name", async () => {
  const { world, ledger, kiosk, mcp } = await twoNodes();
  for (const { cwd } of [ledger, kiosk]) writeFileSync(join(cwd, "plan.md"), "Sell things.\n");
  symlinkSync(join(ledger.cwd, "plan.md"), join(kiosk.cwd, "link.md"));
  const commands = (path) => [
    ["memory", "import", path],
    ["review", "request", "Check", "--to", "operator", "--path", path],
    ["gate", "--path", path],
  ];
  for (const args of ["../ledger/plan.md", "link.md"].flatMap(commands)) {
    expect(await mcp.refusal("mesh", { args })).toContain("outside this agent's folder");
    expect(await mcp.refusal("mesh", { args: [...args, "--as", "ledger"] })).toContain("outside this agent's folder");
  }
  for (const args of commands("plan.md").slice(0, 2)) await mcp.json("mesh", { args });

  const elsewhere = await connect(world, { cwd: world.dir }, "--as", "kiosk");
  await elsewhere.json("mesh", { args: commands("kiosk/plan.md")[0] });
  expect(await elsewhere.refusal("mesh", { args: commands("ledger/plan.md")[0] })).toContain("outside");
});

test("a server started outside any project takes its node from the session that Codex names", async () => {
  const { world, ledger } = await twoNodes();
  await ledger.ok("hook", "start", { input: JSON.stringify({ session_id: "thread-1", cwd: ledger.cwd }) });
  const mcp = await connect(world, world.outside);
  const status = await mcp.json("mesh", { args: ["status"] }, { _meta: { sessionId: "thread-1" } });
  expect(status.project).toBe("ledger");
});

test("sends in flight together are each stored once, and a bad one fails alone", async () => {
  const { ledger, mcp } = await twoNodes();
  const results = await Promise.all(
    Array.from({ length: 64 }, (_, n) =>
      mcp.call("send", { text: `Row ${n} changed`, to: n === 7 ? "nobody" : "ledger" }),
    ),
  );
  const ids = results.flatMap(({ isError, structuredContent }) => (isError ? [] : structuredContent.id));
  expect(ids).toHaveLength(63);
  expect((await ledger.json("inbox")).map(({ id }) => id)).toEqual(ids);
});

test("an answer to a cancelled ask stays unread, and long text is cut", async () => {
  const { ledger, kiosk, mcp } = await twoNodes();
  const cancel = new AbortController();
  const input = { name: "ask", arguments: { text: "Which port?", to: "ledger", timeout: 60 } };
  const asked = mcp.client.callTool(input, { signal: cancel.signal }).catch(() => "cancelled");
  const { id } = await until("the question", async () => (await ledger.library().inbox())[0]);
  cancel.abort();
  expect(await asked).toBe("cancelled");
  await mcp.json("peers");
  const answer = await ledger.library().reply({ id, text: "x".repeat(RESULT_BYTES + 1) });
  await mcp.json("peers");
  expect(await kiosk.library().inbox()).toMatchObject([{ id: answer.id }]);
  expect((await mcp.call("mesh", { args: ["show", answer.id, "--full"] })).content[0].text).toMatch(/\[cut: .*\]$/);
});

test("20 servers end when their hosts are killed, and queued mail is intact", async () => {
  const { world, ledger, kiosk } = await twoNodes();
  await kiosk.library().ask({ text: "Which port?", to: "ledger" });
  const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "host", version: "1" } };
  const hosts = [];
  for (let n = 0; n < 20; n++) {
    // The test keeps the server's input open, as a host's other children might, so only the host's death can end it.
    const host = launch("/bin/sh", ["-c", "exec 3<&0; mesh mcp <&3 & wait"], {
      cwd: ledger.cwd,
      env: world.env,
      input: null,
    });
    onTestFinished(() => void host.child.stdin.destroy());
    host.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params: hello })}\n`);
    hosts.push(host);
  }
  await until("every server to answer", () => hosts.every((host) => host.lines().length > 0), 90_000);
  for (const { child } of hosts) child.kill("SIGKILL");
  // A host's output closes only when its server, which shares it, has ended.
  await Promise.all(hosts.map(({ done }) => done));
  expect(await ledger.json("inbox")).toMatchObject([{ text: "Which port?", state: "queued" }]);
});

test("JSON past the client's buffer is left out, and the connection survives", async () => {
  const { ledger, mcp } = await twoNodes();
  const sender = ledger.library();
  for (let n = 0; n < 11; n++) await sender.send({ text: `${n}${"x".repeat(1_000_000)}`, to: "kiosk" });
  expect(await mcp.json("mesh", { args: ["log", "--limit", "20"] })).toEqual({ omitted: expect.any(String) });
  expect((await mcp.json("mesh", { args: ["log", "--limit", "2"] })).items).toHaveLength(2);
});
