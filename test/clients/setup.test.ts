import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { parse as parseToml } from "@decimalturn/toml-patch";
import { expect, test } from "vitest";
import { readSetupRecord } from "../../src/clients/setup-record.js";
import { makeWorld, root } from "../helpers/world.js";
import { worldWith } from "./fake-session.js";

const foreign = {
  ".claude/settings.json": `{
\t"hooks": { "Stop": [{ "hooks": [{ "type": "command", "command": "other-tool stop" }] }] },
\t"permissions": {
\t\t"allow": ["Bash(mesh peers *)", "Read"]
\t}
}
`,
  ".codex/config.toml": '# Mine\r\nmodel = "m" # fast\r\n\r\n[plugins."other@market"]\r\nenabled = true\r\n',
  ".codex/hooks.json": '{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"other-tool stop"}]}]}}',
  ".gemini/settings.json": '{\n  // Mine\n  "hooks": { "AfterAgent": [] }\n}\n',
  ".config/opencode/opencode.jsonc": '\ufeff{\n  "theme": "dark", // Mine\n}\n',
};

function usedHome(files = foreign) {
  const world = makeWorld({ homeName: "Zoë Park" });
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(world.home, path)), { recursive: true });
    writeFileSync(join(world.home, path), text);
  }
  const read = (path) => readFileSync(join(world.home, path), "utf8");
  const snapshot = () =>
    Object.fromEntries(
      readdirSync(world.home, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => relative(world.home, join(entry.parentPath, entry.name)))
        .map((path) => [path, read(path)]),
    );
  return { world, shell: world.outside, read, snapshot };
}

test("setup shows its changes, is idempotent, and --remove restores every byte", async () => {
  const { shell, snapshot } = usedHome();
  expect(await shell.ok("setup", "--mcp", "--dry-run")).toMatch(
    /permissions\.allow .*Bash\(mesh ask \*\)[\s\S]*dry run/,
  );
  expect(snapshot()).toEqual(foreign);

  expect(await shell.ok("setup", "--mcp")).toMatch(/Hooks need review[\s\S]*model allowance.*wake\.enabled off/);
  const installed = snapshot();
  expect((await shell.json("setup")).clients.map(({ changes }) => changes)).toEqual([[], [], [], []]);
  expect(snapshot()).toEqual(installed);

  await shell.ok("setup", "--remove");
  expect(snapshot()).toEqual(foreign);
  expect(await shell.ok("setup", "--remove")).toContain("codex: nothing to change");
  expect(snapshot()).toEqual(foreign);
});

test("another tool's file or server with one of our names is left alone", async () => {
  const theirs = {
    ".codex/config.toml": '[mcp_servers.mesh]\ncommand = "other"\n',
    ".config/opencode/skills/agent-mesh/SKILL.md": "Another skill",
  };
  const { shell, snapshot } = usedHome(theirs);
  const { code, stdout } = await shell.run("setup", "--mcp");
  expect([code, stdout.match(/is not from `mesh setup`/g)?.length]).toEqual([4, 2]);
  await shell.ok("setup", "--remove", "--mcp");
  expect(snapshot()).toEqual(theirs);
});

test("an installation whose mesh home was deleted can still be removed", async () => {
  const { world, shell, snapshot } = usedHome({ ".gemini/settings.json": "{}" });
  await shell.ok("setup");
  rmSync(world.paths.root, { recursive: true });
  await shell.ok("setup", "--remove");
  expect(snapshot()).toEqual({ ".gemini/settings.json": "{}" });
});

test("it allows only the agents' commands, and grants a sandbox only state/", async () => {
  const { world, shell, read, snapshot } = usedHome();
  await shell.ok("setup");
  const { permissions, sandbox } = JSON.parse(read(".claude/settings.json"));
  const gemini = parseToml(read(".gemini/policies/agent-mesh.toml")).rule[0].commandPrefix;
  expect(permissions.allow.slice(0, 2)).toEqual(["Bash(mesh peers *)", "Read"]);
  for (const rules of [permissions.allow.join("\n"), gemini.join("\n")]) {
    expect(rules).toMatch(/mesh ask[\s\S]*mesh quarantine list[\s\S]*mesh reply/);
    expect(rules).not.toMatch(/mesh (\*|setup|hook|mcp|config|backup|worker|schedule|link|up|tick|quarantine release)/);
  }
  expect(sandbox).toEqual({ filesystem: { allowWrite: [world.paths.state] } });
  expect(parseToml(read(".codex/config.toml")).sandbox_workspace_write).toEqual({
    writable_roots: [world.paths.state],
  });
  expect(Object.keys(snapshot()).filter((path) => path.includes("rules"))).toEqual([]);
});

test("what others add after setup survives --remove, and Codex's record of trust does not", async () => {
  const { world, shell, read } = usedHome({ ".claude/history": "", ".codex/history": "" });
  await shell.ok("setup");
  const settings = JSON.parse(read(".claude/settings.json"));
  settings.permissions.allow.push("Grep");
  writeFileSync(join(world.home, ".claude/settings.json"), JSON.stringify(settings));
  const trust = '\n[hooks.state."agent-mesh@agent-mesh:hooks/hooks.json:session_start:0:0"]\ntrusted_hash = "x"\n';
  writeFileSync(join(world.home, ".codex/config.toml"), `${read(".codex/config.toml")}${trust}\n[tui]\nx = 1\n`);

  await shell.ok("setup", "--remove");
  expect(JSON.parse(read(".claude/settings.json"))).toEqual({ permissions: { allow: ["Grep"] } });
  expect(parseToml(read(".codex/config.toml"))).toEqual({ tui: { x: 1 } });
});

test("a file that cannot be parsed is left alone with its whole client, and the others are set up", async () => {
  const { shell, snapshot } = usedHome({ ".claude/settings.json": '{"a": ', ".gemini/settings.json": "{}" });
  const { code, stdout } = await shell.run("setup");
  expect(code).toBe(4);
  expect(stdout).toMatch(/settings\.json could not be understood, and was left alone/);
  expect(Object.entries(snapshot()).filter(([path]) => path.includes("claude"))).toEqual([
    [".claude/settings.json", '{"a": '],
  ]);
  expect(snapshot()).toHaveProperty([".gemini/extensions/agent-mesh/gemini-extension.json"]);
});

test("settings linked from a dotfiles folder stay linked, with their permissions", async () => {
  const { world, shell, read } = usedHome();
  const [link, real] = [join(world.home, ".claude/settings.json"), join(world.home, "dotfile.json")];
  renameSync(link, real);
  symlinkSync(real, link);
  chmodSync(real, 0o640);
  await shell.ok("setup", "claude-code");
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(statSync(real).mode & 0o777).toBe(0o640);
  expect(read("dotfile.json")).toContain("mesh ask");
});

test.each([".claude/settings.json", ".claude/skills"])(
  "%s, linked to dotfiles that are not there yet, stops its client's setup",
  async (name) => {
    const { world, shell } = usedHome({ ".claude/CLAUDE.md": "Notes" });
    const link = join(world.home, name);
    symlinkSync("../dotfiles/missing", link);
    const { code, stdout, stderr } = await shell.run("setup", "claude-code");
    expect(code).not.toBe(0);
    expect(stdout + stderr).toContain(`${link} is a link to ../dotfiles/missing`);
    expect(stdout).not.toContain("The first session");
    expect(lstatSync(link).isSymbolicLink()).toBe(true);
    expect(readdirSync(join(world.home, ".claude"))).toHaveLength(2);
  },
);

test("removal empties a folder that is linked from dotfiles, and keeps the link", async () => {
  const { world, shell, snapshot } = usedHome({ ".pi/agent/settings.json": "{}" });
  const [link, real] = [join(world.home, ".pi/agent/skills"), join(world.home, "skills")];
  mkdirSync(real);
  symlinkSync(real, link);
  await shell.ok("setup", "pi");
  expect(readdirSync(real)).toEqual(["agent-mesh"]);
  await shell.ok("setup", "pi", "--remove");
  expect(readdirSync(link)).toEqual([]);
  expect(Object.keys(snapshot()).filter((path) => path.startsWith(".pi"))).toEqual([".pi/agent/settings.json"]);
});

test("an agent session may not run setup", async () => {
  const { ledger, open } = await worldWith();
  await open("s1").fire("SessionStart");
  expect(await ledger.with({ CLAUDE_CODE_SESSION_ID: "s1" }).run("setup", "--remove")).toMatchObject({ code: 2 });
});

test("the plugin has the package's version", () => {
  const versionIn = (path) => JSON.parse(readFileSync(join(root, path), "utf8")).version;
  expect(versionIn("plugin/.claude-plugin/plugin.json")).toBe(versionIn("package.json"));
});

test("doctor says what is wrong and how to fix it, and its round trip leaves nothing behind", async () => {
  const { ledger, open, world } = await worldWith();
  const faults = async () => {
    const { code, json } = await ledger.run("doctor", "--json");
    const found = json.checks.filter(({ status }) => status === "fault");
    expect(code).toBe(found.length > 0 ? 4 : 0);
    return found.map(({ part, detail, fix }) => `${part}: ${detail}; ${fix}`).join("\n");
  };
  const history = await ledger.library().log();
  expect(await faults()).toMatch(/^claude-code hooks: never fired; Start Claude Code[^\n]*$/);
  await open().fire("SessionStart");
  expect(await faults()).toBe("");
  expect(await ledger.library().log()).toEqual(history);
  expect(readdirSync(world.paths.root).filter((name) => name.startsWith("doctor"))).toEqual([]);

  writeFileSync(join(world.home, ".claude/settings.json"), '{"disableAllHooks": true}');
  writeFileSync(join(world.home, ".claude/skills/agent-mesh/hooks/hook.sh"), "exit 0\n");
  rmSync(`${world.paths.database}-wal`, { force: true });
  writeFileSync(world.paths.database, "rubbish");
  expect((await faults()).split("\n")).toEqual(
    [
      /^store: .*damaged/,
      /out of date.*mesh setup/,
      /disableAllHooks/,
      /sandbox: may not write/,
      /^round trip: .*did not deliver/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

test("setup from a shell whose PATH lacks Codex keeps the program that wakes it", async () => {
  const world = makeWorld();
  const program = join(world.dir, "bin/codex");
  symlinkSync("/bin/true", program);
  await world.outside.ok("setup", "codex");
  await world.outside.with({ PATH: world.home }).ok("setup", "codex");
  expect(readSetupRecord(world.paths, "codex").program).toBe(program);
});
