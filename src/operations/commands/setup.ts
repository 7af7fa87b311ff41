import { stateError } from "../../base/errors.js";
import { plural } from "../../base/text.js";
import { routesIn } from "../../brain/notify/routes.js";
import { clientNames } from "../../clients/known.js";
import type { Change } from "../../clients/setup/install.js";
import { readSetupRecord } from "../../clients/setup-record.js";
import { wakeBudget, wakeEnabled } from "../../clients/wakes.js";
import { sessionsSetting } from "../../memory/conversations/access.js";
import { explainFault } from "../../store/faults.js";
import { choice, flag, optional } from "../fields.js";
import { operation } from "../operation.js";

interface ClientResult {
  client: string;
  changes: Change[];
  advice?: string;
  /** Why it was left alone. */
  error?: string;
}

const VALUES_PER_LINE = 3;

/** One entry for each setting, and for each file. */
function describeChanges(changes: Change[]): string[] {
  const lines = new Map<string, string[]>();
  for (const { action, file, setting, value } of changes) {
    const line = setting ? `  ${action} ${file}: ${setting}` : `  ${action} ${file}`;
    lines.set(line, [...(lines.get(line) ?? []), ...(value === undefined ? [] : [JSON.stringify(value)])]);
  }
  const lead = (at: number) => (at === 0 ? " " : at % VALUES_PER_LINE ? ", " : ",\n      ");
  return [...lines].map(([line, values]) => line + values.map((value, at) => lead(at) + value).join(""));
}

export const setup = operation({
  name: "setup",
  group: "Clients",
  summary: "Install the mesh's hooks, skill and permissions in your agent clients",
  details:
    "With no name, every client found. It allows only the agents' commands, lets a sandbox write the state folder " +
    "alone, and keeps all else in the clients' settings as it is.",
  examples: ["mesh setup", "mesh setup codex --dry-run", "mesh setup --remove"],
  access: "owner",
  positional: ["client"],
  input: {
    client: optional(choice(clientNames, "One client; default: every one found")),
    mcp: flag("Also register the MCP server"),
    dryRun: flag("Show the changes, and make none"),
    remove: flag("Undo what setup did"),
  },
  async run(
    { client: named, mcp, dryRun = false, remove = false },
    { runtime: { home, config }, origin: { env }, agentCommands },
  ) {
    const { installableClients, changesFor, isPresent } = await import("../../clients/setup/install.js");
    const { installationFor } = await import("../../clients/setup/installation.js");
    const all = await installableClients();
    const chosen = all.filter((client) =>
      named ? client.name === named : isPresent(client, env) || readSetupRecord(home, client.name),
    );
    if (chosen.length === 0 && !remove) {
      const programs = all.map(({ program }) => program).join(", ");
      throw stateError(`No agent client was found (${programs}). Install one, or name it: mesh setup claude-code`);
    }
    const commands = await agentCommands();
    const clients = chosen.map((client): ClientResult => {
      try {
        const changes = changesFor(client, installationFor(client, home, env, commands, mcp), remove);
        if (!dryRun) changes.apply();
        return { client: client.name, changes: changes.list, advice: remove ? undefined : client.advice };
      } catch (error) {
        return { client: client.name, changes: [], error: explainFault(error, home).message };
      }
    });
    if (!dryRun) (await import("../../clients/setup/keep-launcher.js")).keepLauncherIfUsed(home, env);
    const wakesPerHour = config.get(wakeEnabled()) ? config.get(wakeBudget()) : 0;
    return {
      dry_run: dryRun,
      removed: remove,
      clients,
      wakes_per_hour: wakesPerHour,
      memory_sessions: config.get(sessionsSetting()),
      notify: routesIn(config),
    };
  },
  render({ dry_run, removed, clients, wakes_per_hour, memory_sessions, notify }) {
    const isSetUp = !removed && clients.some(({ error }) => !error);
    return [
      ...clients.map(({ client, changes, advice, error }) =>
        [
          `${client}: ${error ?? (changes.length > 0 ? plural(changes.length, "change") : "nothing to change")}`,
          ...describeChanges(changes),
          ...(advice ? [`  ${advice}`] : []),
        ].join("\n"),
      ),
      clients.length === 0 && "No client is set up.",
      isSetUp &&
        (wakes_per_hour > 0
          ? "A peer's question wakes an idle session, and each wake spends your model allowance " +
            `(at most ${wakes_per_hour} an hour for a node). To turn that off: mesh config set wake.enabled off`
          : "Waking is off. Wakes spend your model allowance; to allow them: mesh config set wake.enabled on"),
      isSetUp &&
        "The first session starts `mesh up` in the background, which makes commands quick and ends a few minutes " +
          "after the last. To turn that off: mesh config set up.auto off",
      isSetUp &&
        memory_sessions === "off" &&
        "Memory can learn from your conversations with these clients, past and new. They stay on this machine, and each " +
          "project's agents see only its own. To turn that on: mesh memory import --sessions",
      isSetUp &&
        notify.length === 0 &&
        "Your desktop can tell you when an agent asks you something or is blocked. To turn that on: " +
          "mesh config set notify.desktop on",
      dry_run ? "This was a dry run: nothing was changed." : isSetUp && "Check the result with: mesh doctor",
    ]
      .filter(Boolean)
      .join("\n\n");
  },
  failure: ({ clients }) => (clients.some(({ error }) => error) ? "state" : undefined),
});
