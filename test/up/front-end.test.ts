import { spawn, spawnSync } from "node:child_process";
import { openSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { until } from "../helpers/until.js";
import { cli, launch } from "../helpers/world.js";
import { isLinux, NO_NODE, processesOf, warmWorld } from "./helpers.js";

const shells = [["/bin/sh"], ["dash"], ["bash", "--posix"], ["busybox", "sh"]].filter(
  ([program, ...args]) => spawnSync(program, [...args, "-c", ":"]).status === 0,
);

describe.each(shells.map((shell) => [shell.join(" "), shell]))(
  "under %s, with no Node",
  (_name, [program, ...first]) => {
    const caller = (world, node) => (args, options) =>
      launch(program, [...first, cli, ...args], { cwd: node.cwd, env: { ...world.env, ...NO_NODE }, ...options });

    test("any text goes and comes back unchanged, as an argument, on standard input or in a file", async () => {
      const { world, ledger, kiosk } = await warmWorld();
      const [sender, reader] = [caller(world, kiosk), caller(world, ledger)];
      const pieces = [
        ..."'\"\\$`%\n\t *?!#;",
        "$(touch x)",
        "%s",
        "\\0",
        "é",
        "語",
        "🙂",
        "\x01",
        "\x81",
        "-n",
        "left\n",
        "a",
      ];
      const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 25 }).map((parts) => `a${parts.join("")}`);
      const file = join(kiosk.cwd, "it's a note");
      const ways = [(text) => [[text]], (input) => [["--file", "-"], { input }], () => [["--file", "it's a note"]]];
      await fc.assert(
        fc.asyncProperty(texts, fc.constantFrom(...ways), async (text, way) => {
          writeFileSync(file, text);
          const [args, options] = way(text);
          expect(await sender(["send", "--to", "ledger", ...args], options).done).toMatchObject({
            code: 0,
            stderr: "",
          });
          expect((await reader(["read", "--json"]).done).json.map((message) => message.text)).toEqual([text]);
        }),
        { seed: 14, numRuns: 25 },
      );
      expect(readdirSync(kiosk.cwd)).toEqual(["it's a note"]);
    });

    test.runIf(isLinux).each(["SIGINT", "SIGTERM", "SIGHUP"])(
      "%s while the input is still coming ends the command, and sends no part of it",
      async (signal) => {
        const { world, kiosk, up, texts } = await warmWorld();
        const args = [...first, cli, "send", "--file", "-", "--to", "ledger"];
        const sender = spawn(program, args, { cwd: kiosk.cwd, env: { ...world.env, ...NO_NODE } });
        sender.stdin.write("Drop the table");
        await until("it to read", () => processesOf(world).some(({ command }) => command.includes("head -c")));
        sender.kill(signal);
        await until("it to end", () => processesOf(world).every(({ pid }) => pid === up.child.pid));
        sender.stdin.destroy();
        await until("its signal", () => sender.signalCode === signal);
        expect(await texts()).toEqual([]);
      },
    );

    test("the caller's shell options change nothing", async () => {
      const { world, kiosk, texts } = await warmWorld();
      const env = { ...world.env, ...NO_NODE, SHELLOPTS: "allexport:errexit:noclobber:noglob:nounset:pipefail" };
      const sent = caller(world, kiosk)(["send", "--file", "-", "--to", "ledger"], { env, input: "Strict" });
      expect({ ...(await sent.done) }).toMatchObject({ code: 0, stderr: "" });
      expect(await texts()).toEqual(["Strict"]);
      const hook = launch(program, [...first, join(cli, "../../plugin/hooks/hook.sh"), "tool"], { env, input: "{}" });
      expect({ ...(await hook.done) }).toMatchObject({ code: 0, stderr: "" });
    });

    test("when `mesh up` is killed, a monitor turns to Node at once", async () => {
      const { world, ledger, up } = await warmWorld();
      const monitor = caller(world, ledger)(["inbox", "--wait", "--monitor"], {
        env: { ...world.env, ...NO_NODE, mesh_named: "1" },
      });
      await world.reachable(ledger);
      up.child.kill("SIGKILL");
      expect((await monitor.done).stderr).toContain("/no/node");
    });

    test("a question waits for its answer, a waiter for the question, and Ctrl-C ends a wait", async () => {
      const { world, ledger, kiosk } = await warmWorld();
      const waiter = caller(world, ledger)(["inbox", "--json", "--wait"]);
      await world.reachable(ledger);
      const asker = caller(world, kiosk)(["ask", "Which port?", "--to", "ledger"]);
      const [{ id }] = (await waiter.done).json;
      await caller(world, ledger)(["reply", id, "8443"]).done;
      expect(await asker.done).toMatchObject({ code: 0, stdout: expect.stringContaining("> 8443") });

      const patient = caller(world, kiosk)(["ask", "Which host?", "--to", "ledger", "--timeout", "5m"]);
      await until("the question", async () => (await ledger.library().inbox()).length > 0);
      patient.child.kill("SIGINT");
      expect(await patient.done).toMatchObject({
        code: 5,
        stdout: expect.stringContaining("No answer from ledger yet"),
      });
    });
  },
);

test("the everyday commands print what Node prints", async () => {
  const { world, ledger, kiosk } = await warmWorld();
  const warm = kiosk.with(NO_NODE);
  const { id } = await warm.json("ask", "Which port?", "--to", "ledger");
  await warm.ok("broadcast", "Version 2 is live");
  await warm.ok("remember", "--kind", "decision", "Invoices round half to even");
  await warm.ok("dispatch", "Add an index", "--to", "ledger", "--queue");
  // The first brief also gives the rules.
  await warm.ok("brief");
  const lines = [
    ...["inbox", "peers", "status", "log", "tasks", "brief", `show ${id}`, "recall invoices", "who invoices"],
    ...["review list", "vote list", "rule list", "hold list", "send hello --to legder", "inbox --limit x"],
  ];
  for (const args of lines.flatMap((line) => [line.split(" "), [...line.split(" "), "--json"]])) {
    const { code, stdout, stderr } = await launch(process.execPath, [cli, ...args], { cwd: kiosk.cwd, env: world.env })
      .done;
    const result = await warm.run(...args);
    // Time passes between the two, and the database grows as `mesh up` indexes in the background.
    const ageless = (text) => text.replace(/"(age\w*|database_bytes)":\d+|\b\d+s\b|(?<=mesh\.db )\(.*B\)/g, "");
    expect([result.code, ageless(result.stdout), result.stderr], args.join(" ")).toEqual([
      code,
      ageless(stdout),
      stderr,
    ]);
  }
  expect(await ledger.with(NO_NODE).json("read")).toHaveLength(3);
});

test("a descriptor as the file, and a folder as the input, are met as in Node", async () => {
  const { world, kiosk, texts } = await warmWorld();
  const sh = (line) => launch("/bin/sh", ["-c", line, cli], { cwd: kiosk.cwd, env: world.env }).done;
  await sh('echo Notes >notes; "$0" send --file /dev/fd/5 --to ledger 5<notes');
  expect(await texts()).toEqual(["Notes\n"]);
  expect(await sh('"$0" send --file - --to ledger <.')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("EISDIR"),
  });
});

test("the operator's monitor is handed to Node, although it has begun to wait", async () => {
  const { world, kiosk } = await warmWorld();
  const monitor = world.operator.start("inbox", "--wait", "--monitor");
  await kiosk.ok("send", "The build is green", "--to", "operator");
  await until("the monitor's line", () => monitor.stdout.includes("green") || monitor.child.exitCode !== null);
  expect(monitor.child.exitCode).toBeNull();
  // Its status is not checked, since a signal that comes during the write simply kills it.
  monitor.child.kill();
  expect(await monitor.done).toMatchObject({ stderr: "", stdout: expect.stringContaining("green") });
});

test("mail that could not be printed stays unread", async () => {
  const { ledger, kiosk } = await warmWorld();
  await kiosk.ok("send", "The build is green", "--to", "ledger");
  const closed = ledger.with(NO_NODE).start("read");
  closed.child.stdout.destroy();
  expect((await closed.done).code).toBe(141);
  if (isLinux) {
    const full = await ledger.with(NO_NODE).run("read", { stdio: ["pipe", openSync("/dev/full", "w"), "pipe"] });
    expect(full).toMatchObject({ code: 4, stderr: expect.stringContaining("could not be printed") });
  }
  expect(await ledger.ok("read")).toContain("The build is green");
});

test("more callers than it first has room for are all served", async () => {
  const { world, ledger, kiosk } = await warmWorld();
  const waiters = [];
  for (let count = 1; count <= 30; count++) {
    waiters.push(ledger.with(NO_NODE).start("inbox", "--wait", "--json"));
    await until(
      "its receiver",
      () =>
        readdirSync(join(world.paths.state)).includes("receivers") &&
        readdirSync(join(world.paths.state, "receivers")).length === count,
    );
  }
  const texts = waiters.map((_, index) => `Build ${index} is green`);
  for (const text of texts) await kiosk.with(NO_NODE).ok("send", text, "--to", "ledger");
  const printed = await Promise.all(waiters.map(async ({ done }) => (await done).json[0].text));
  expect(printed.sort()).toEqual(texts.sort());
});

test.runIf(isLinux)("pgrep finds a receiver once, and a command leaves no process and no text behind", async () => {
  const { world, ledger, kiosk, up } = await warmWorld();
  const monitor = ledger.start("--as", "ledger", "inbox", "--monitor", "--wait");
  await world.reachable(ledger);
  const receivers = processesOf(world).filter(({ command }) => command.includes("mesh inbox --wait --monitor"));
  expect(receivers).toMatchObject([{ pid: monitor.child.pid, isNode: false }]);
  await kiosk.ok("send", "--file", "-", "--to", "ledger", { input: "The build is green" });
  await until("the monitor's line", () => monitor.stdout.includes("green"));
  monitor.child.kill();
  expect((await monitor.done).code).toBe(0);

  expect(processesOf(world).map(({ pid }) => pid)).toEqual([up.child.pid]);
  const left = () =>
    readdirSync(join(world.paths.root, "up")).filter((name) => /request|input|\.\w{12}\.\d/.test(name));
  await until("the calls' files to go", () => left().length === 0);
});
