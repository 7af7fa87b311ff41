import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { until } from "../helpers/until.js";
import { launch, makeWorld, root } from "../helpers/world.js";
import { freePort } from "../real/helpers/ports.mjs";
import { natsServer } from "../real/links/nats-server.mjs";
import { releasedDist } from "../upgrade/release.js";
import { randomFrom } from "./random.mjs";
import { expectEachSpawnDoneOnce, openShop } from "./shop.js";

// Fifty agents work through every interface while they, `mesh up` and the NATS server are killed at random. A second
// home follows over the link. It begins on the released version, which is upgraded under the agents; siblings that
// spawn then join in, and files are attached. `npm run soak` runs it at full length.

const MESSAGES = Number(process.env.SOAK_MESSAGES ?? 6000);
const SEED = Number(process.env.SOAK_SEED ?? 1);
const TIME_LIMIT = 300_000 + MESSAGES * 20;
const styles = { cold: 3, warm: 3, mcp: 15, http: 5, library: 20 };

const procFile = (pid, name) => {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
};
const megabytesOf = ({ child }) => Number(/RssAnon:\s+(\d+)/.exec(procFile(child.pid, "status"))?.[1]) / 1024;
const processesOf = ({ paths }) =>
  readdirSync("/proc").filter(
    (pid) => /^\d+$/.test(pid) && procFile(pid, "environ").includes(`MESH_HOME=${paths.root}\0`),
  );

function stored(world) {
  const { store } = world.domain();
  const rows = store.all(
    "SELECT id, substr(body ->> 'text', 1, 60) AS text FROM messages WHERE author <> 'mesh' AND body ->> 'text' GLOB '* [0-9]* [0-9]*: *'",
  );
  return {
    ids: new Set(rows.map(({ id }) => id)),
    twice: rows.length - new Set(rows.map(({ text }) => text)).size,
    check: store.one("PRAGMA integrity_check").integrity_check,
  };
}

/** Each attachment holds its message's text. One from before `since` may instead be said not to have crossed the link. */
async function expectFilesWhole(world, since = 0) {
  const operator = world.operator.library();
  const rows = world.domain().store.all(`SELECT id, at FROM messages WHERE body LIKE '%"sha256"%'`);
  expect(rows.filter(({ at }) => at > since).length).toBeGreaterThan(0);
  for (const { id, at } of rows) {
    const { text, attachments } = await operator.show({ id });
    if (at < since && attachments[0].missing?.includes("did not cross the link")) continue;
    expect(attachments.map(({ path, missing }) => missing ?? readFileSync(path, "utf8"))).toEqual([text]);
  }
  return rows.length;
}

test(`${MESSAGES} messages survive random kills, once each`, { timeout: TIME_LIMIT + 600_000 }, async () => {
  const started = Date.now();
  const random = randomFrom(SEED);
  const [here, there] = [makeWorld(), makeWorld()];
  const nats = await natsServer(join(here.dir, "nats"));
  onTestFinished(nats.kill);
  const agents = Object.entries(styles).flatMap(([style, count]) =>
    Array.from({ length: count }, (_, n) => ({ style, name: `${style}${n}`, life: 0 })),
  );
  const [released, current] = [releasedDist(), join(root, "dist")];
  let dist = released;
  /** Runs the version that a home has installed. */
  const mesh = (world, args, cwd = world.home) =>
    launch(process.execPath, [join(world === here ? dist : current, "mesh.cjs"), ...args], { cwd, env: world.env });
  const ok = async (world, args, cwd) => {
    const result = await mesh(world, [...args, "--json"], cwd).done;
    expect(result.code, result.stderr).toBe(0);
    return result.json;
  };
  const asOperator = (world, ...args) => ok(world, [...args, "--as", "operator"]);
  for (const agent of agents) {
    agent.cwd = here.folder(agent.name).cwd;
    await ok(here, ["join", "team", "--project", agent.name], agent.cwd);
  }
  await there.join("follower");
  await asOperator(here, "setup", "claude-code");
  // These agents talk without end and with no person, which is a runaway. The point is the store, not the loop guard.
  await asOperator(here, "config", "set", "loop.messages", "1000000");
  for (const [one, other] of [
    [here, there],
    [there, here],
  ]) {
    await asOperator(one, "config", "set", "links.auto-sync", "off");
    await asOperator(one, "link", "trust", (await asOperator(other, "link", "key")).key);
    await asOperator(one, "link", "add", "nats", nats.url, "--history");
  }

  const dashboard = join(here.dir, "dashboard.json");
  const startUp = async (world, port) => {
    const up = mesh(world, ["up", "--port", String(port), "--json", "--as", "operator"]);
    onTestFinished(() => void up.child.kill("SIGKILL"));
    await until(
      "mesh up to listen",
      () => up.lines()[0] ?? (up.child.exitCode !== null && expect.fail(up.stderr)),
      120_000,
    );
    return up;
  };
  const restartUp = async () => {
    // A new port each time, so that no agent brings the old token to the new server.
    const up = await startUp(here, await freePort());
    writeFileSync(`${dashboard}.new`, up.lines()[0]);
    renameSync(`${dashboard}.new`, dashboard);
    return up;
  };
  let up = await restartUp();
  const follower = await startUp(there, 0);

  const confirmed = [];
  const faults = [];
  let currentUpSince = null;
  const start = (agent) => {
    // The released `mesh up` knows no siblings.
    const knowsSiblings = agent.style !== "http" || currentUpSince !== null;
    const peers = agents
      .filter((other) => other !== agent && other.style !== "http" && (knowsSiblings || !other.address))
      .map(({ name, address = name }) => address);
    const attaches = dist === current && !["mcp", "http"].includes(agent.style);
    const hook = join(here.home, ".claude/skills/agent-mesh/hooks/hook.sh");
    const plan = {
      ...agent,
      run: undefined,
      peers,
      seed: Math.floor(random() * 2 ** 32),
      dist,
      attachment: attaches ? join(here.dir, `${agent.name}-${agent.life}.txt`) : undefined,
      hook,
      dashboard,
    };
    agent.run = launch(process.execPath, [join(import.meta.dirname, "agent.mjs"), JSON.stringify(plan)], {
      cwd: agent.cwd,
      env: here.env,
    });
  };
  const kill = async (agent) => {
    const { run } = agent;
    run.child.kill("SIGKILL");
    const { signal, stderr } = await run.done;
    if (signal !== "SIGKILL" || stderr) faults.push(`${agent.name}: ${stderr}`);
    confirmed.push(...run.lines());
    agent.life++;
    agent.run = undefined;
  };
  onTestFinished(() => {
    for (const { run } of agents) run?.child.kill("SIGKILL");
  });
  const confirmedSoFar = () => [...confirmed, ...agents.flatMap(({ run }) => run?.lines() ?? [])];
  const progress = () => agents.reduce((sum, { run }) => sum + (run?.stdout.length ?? 0) / 13, confirmed.length);
  for (const agent of agents) start(agent);

  // One agent, once upgraded, and the follower's `mesh up` are never killed, so that their memory can be watched.
  const survivor = agents.at(-1);
  const killUp = async () => {
    up.child.kill("SIGKILL");
    await up.done;
    if (dist === current) currentUpSince ??= Date.now();
    up = await restartUp();
    kills.up++;
  };
  /** The old libraries, MCP servers and `mesh up` go on, each until its turn to be killed. */
  const upgrade = async () => {
    const isOpen = ({ run }) => run.stdout || run.stderr;
    await until("every agent to have opened the home", () => agents.every(isOpen), TIME_LIMIT);
    const restarted = [survivor, ...agents.filter(({ style }) => style === "cold" || style === "warm")];
    await Promise.all(restarted.map(kill));
    dist = current;
    await asOperator(here, "setup", "claude-code");
    const siblings = await openShop(here);
    agents.unshift(...siblings);
    // One by one, as a person opens them.
    for (const agent of [...restarted, ...siblings]) {
      start(agent);
      await until(`${agent.name} to be at work`, () => isOpen(agent), TIME_LIMIT);
    }
    const hasSpawned = ({ run }) => run.lines().length > 1 || run.stderr;
    await until("each sibling to have attached and spawned", () => siblings.every(hasSpawned), TIME_LIMIT);
  };
  const kills = { agents: 0, up: 0, nats: 0 };
  const memory = [];
  let largestWal = 0;
  let backup = null;
  const steps = Math.max(60, MESSAGES / 250);
  // What is sent during the upgrade is extra, so that however long it takes, most of the soak comes after it.
  let extra = 0;
  for (let step = 1; step <= steps; step++) {
    const isDue = () => {
      for (const { paths } of [here, there])
        largestWal = Math.max(largestWal, statSync(`${paths.database}-wal`, { throwIfNoEntry: false })?.size ?? 0);
      return progress() >= extra + (step * MESSAGES) / steps || agents.some(({ run }) => run.stderr);
    };
    await until("the agents to make progress", isDue, TIME_LIMIT - (Date.now() - started));
    memory.push([megabytesOf(survivor.run), megabytesOf(follower)]);
    const victim = agents.find(({ run }) => run.stderr) ?? agents[Math.floor(random() * (agents.length - 1))];
    await kill(victim);
    expect(faults).toEqual([]);
    start(victim);
    kills.agents++;
    const dice = random();
    if (step === Math.floor(steps / 6)) {
      await upgrade();
      extra = progress() - (step * MESSAGES) / steps;
    } else if (dice < 0.06 || step === Math.floor(steps / 4)) await killUp();
    else if (dice < 0.12 || step % 20 === 7) {
      await nats.kill();
      await nats.start();
      kills.nats++;
    }
    if (step === Math.floor(steps / 2))
      backup = { before: confirmedSoFar(), taking: here.operator.json("backup", "soak.db") };
  }
  await Promise.all(agents.map(kill));
  const seconds = Math.round((Date.now() - started) / 1000);

  const spawned = await expectEachSpawnDoneOnce(here);
  const { store } = there.domain();
  const last = here.domain().store.one("SELECT count(*) AS count FROM messages WHERE seq > 0").count;
  await until(
    "the follower to catch up",
    () => store.one("SELECT count(*) AS count FROM messages").count >= last,
    500_000,
  );
  await until(
    "both homes to be in step",
    async () => (await here.operator.run("sync")).code === 0 && (await there.operator.run("sync")).code === 0,
    120_000,
  );
  const attached = await expectFilesWhole(here);
  // The released `mesh up` knows no attachments, and links a message without them.
  expect(await expectFilesWhole(there, currentUpSince)).toBe(attached);
  for (const server of [up, follower]) server.child.kill("SIGTERM");
  expect((await Promise.all([up.done, follower.done])).map(({ code }) => code)).toEqual([0, 0]);
  await until("every process to have gone", () => [...processesOf(here), ...processesOf(there)].length === 0, 20_000);

  const restored = makeWorld();
  mkdirSync(restored.paths.state, { recursive: true });
  cpSync((await backup.taking).file, restored.paths.database);
  // The garbage collector makes a sawtooth, so the peaks of the second and last quarters are compared.
  const peak = (which, quarter) =>
    Math.round(
      Math.max(...memory.slice((steps * (quarter - 1)) / 4, (steps * quarter) / 4).map((sample) => sample[which])),
    );
  const peaks = {
    agent: [1, 2, 3, 4].map((quarter) => peak(0, quarter)),
    up: [1, 2, 3, 4].map((quarter) => peak(1, quarter)),
  };
  console.log(
    JSON.stringify({
      confirmed: confirmed.length,
      spawned,
      attached,
      seconds,
      kills,
      largestWalMb: largestWal / 2 ** 20,
      peaks,
    }),
  );

  expect(faults).toEqual([]);
  expect(confirmed.length).toBeGreaterThanOrEqual(MESSAGES);
  expect(Math.min(kills.up, kills.nats)).toBeGreaterThan(0);
  for (const [world, wanted] of [
    [here, confirmed],
    [there, confirmed],
    [restored, backup.before],
  ]) {
    const { ids, twice, check } = stored(world);
    expect({ lost: wanted.filter((id) => !ids.has(id)), twice, check }).toEqual({ lost: [], twice: 0, check: "ok" });
  }
  expect(largestWal).toBeLessThan(64 * 2 ** 20);
  for (const [, second, , fourth] of Object.values(peaks)) expect(fourth).toBeLessThan(second + 40);
});
