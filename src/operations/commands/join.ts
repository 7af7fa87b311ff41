import { usageError } from "../../base/errors.js";
import { oneLine, plural } from "../../base/text.js";
import { removeIdentityBlock, writeIdentityBlock } from "../../clients/identity-block.js";
import { canonicalClient, usualClient } from "../../clients/known.js";
import { nodesMatching } from "../../directory/addresses.js";
import type { Caller } from "../../directory/identity.js";
import { nameFor, projectPlace, usualMesh } from "../../directory/join-defaults.js";
import { ROLE_BYTES } from "../../directory/limits.js";
import { guestHere, joinMesh, leaveMesh } from "../../directory/membership.js";
import { homelessNodes, nodesMovedTo } from "../../directory/moves.js";
import { checkName, mayBeOf, nameKey, UNKNOWN_CLIENT } from "../../directory/names.js";
import type { Node } from "../../directory/nodes.js";
import { describePeer } from "../../directory/peers.js";
import { nodesAt, ownFolder } from "../../directory/places.js";
import { reachOf } from "../../directory/reach.js";
import { meetCheckouts } from "../../directory/seating.js";
import { mailCounts } from "../../mail/deliveries.js";
import { workerOf } from "../../work/workers/config.js";
import { choice, duration, flag, optional, prose, topics, word } from "../fields.js";
import { type Call, operation } from "../operation.js";

/** This folder's only node, if it is in another mesh: `--replace` then corrects the mesh's name. */
function joinedElsewhere(caller: Caller, mesh: string, agent: string): Node | undefined {
  const [only, other] = caller.nodesHere();
  return only && !other && only.mesh !== mesh && mayBeOf(only, agent) && only.folder === caller.place.folder
    ? only
    : undefined;
}

/** Fills in what was left out from the node that the folder already has or had, and else from the folder itself. */
function completed(call: Call, given: { mesh?: string; project?: string; agent?: string; writeMd?: boolean }) {
  const { caller, origin } = call;
  const boundTo = caller.boundNode();
  const typed = given.project && checkName("project", given.project);
  const named = given.mesh ?? origin.mesh;
  const wanted = named && checkName("mesh", named);
  const place = typed ? caller.place : projectPlace(caller.place, origin.env.HOME);
  const here = caller
    .nodesHere()
    .filter(
      ({ folder }) => folder === place.folder || folder?.startsWith(`${place.folder}/`) || folder === place.mainFolder,
    );
  const mesh = call.open(wanted || (boundTo ?? here[0])?.mesh || usualMesh(call.runtime.store()));
  const own = here.filter((node) => node.mesh === mesh.name);
  const known = own.length > 0 ? own : nodesMovedTo(mesh, place, typed || nameFor(place));
  const fitting = known.filter((node) => !typed || own.length === 0 || nameKey(node.project) === nameKey(typed));
  const earlier = boundTo ?? fitting.find((node) => node.agent === caller.client) ?? fitting[0];
  // Naming the project from another client is how that client gets a node of its own.
  const second = typed && !boundTo && own.length > 0 ? caller.client : undefined;
  // Scripts count on the usual client where they name the project. A folder's nodes in other meshes set the example.
  const example = (earlier ?? here[0])?.agent;
  const isUsual = given.writeMd || (typed && example !== UNKNOWN_CLIENT);
  const assumed = isUsual ? usualClient.name : (example ?? UNKNOWN_CLIENT);
  const learnt = earlier?.agent === UNKNOWN_CLIENT ? undefined : earlier?.agent;
  const agent = given.agent ?? second ?? learnt ?? caller.client ?? assumed;
  return {
    mesh,
    place: !typed && own.length > 0 ? caller.place : place,
    project: typed || guestHere(mesh)?.project || earlier?.project || nameFor(place),
    agent: canonicalClient(checkName("client", agent)),
  };
}

/** A worktree is one agent of its project, and does not speak for the others. */
function refuseRenameFromWorktree(caller: Caller, mesh: string, project: string): void {
  const { folder, mainFolder } = caller.place;
  const here = caller.nodesHere();
  const [shared] = here;
  if (
    !shared ||
    folder === mainFolder ||
    here.some((node) => `${folder}/`.startsWith(`${node.folder}/`) && !`${mainFolder}/`.startsWith(`${node.folder}/`))
  )
    return;
  if (here.some((node) => node.mesh === mesh && nameKey(node.project) === nameKey(project))) return;
  throw usageError(
    `This worktree is part of ${shared.project}, so --replace would change it for every worktree. For that, run it in ` +
      `${oneLine(shared.folder ?? "", 1000)}. To rename only this agent: mesh contract --name <name>`,
  );
}

export const join = operation({
  name: "join",
  group: "Core",
  summary: "Make this folder a node of a mesh",
  details:
    "The same folder, project and client rejoin the same node, and keep whatever is not given again. Another folder " +
    "or client with that project name is a second node. A project that was moved keeps its node and mail.",
  examples: [
    "mesh join",
    'mesh join work --project api --role "Billing API and its database" --topics "billing,postgres"',
  ],
  access: "anyone",
  positional: ["mesh"],
  input: {
    mesh: optional(word("mesh", "The mesh, which the first join creates; default: the only one, else `default`")),
    project: optional(word("name", "The name that peers use as its address; default: the repository's or folder's")),
    agent: optional(
      word("client", "The client, or `script` for cron agents; default: learnt from the sessions that use it"),
    ),
    mode: optional(choice(["full", "responder"], "A responder only answers; default: full")),
    role: optional(prose("expertise", "What peers should ask this node about", ROLE_BYTES)),
    topics: topics("Keywords for the same"),
    writeMd: flag("Add a short identity block to CLAUDE.md, AGENTS.md or GEMINI.md"),
    every: optional(duration("How often this node checks in")),
    replace: flag("Correct this folder's earlier join, or follow a moved folder, and keep its mail"),
  },
  run(input, call) {
    const { caller } = call;
    const boundTo = caller.boundNode();
    if (input.every === 0) throw usageError("--every must be longer than 0.");
    const { mesh, place, project, agent } = completed(call, input);
    const { name } = mesh;
    if (input.replace) refuseRenameFromWorktree(caller, name, project);
    const mistaken = input.replace ? joinedElsewhere(caller, name, agent) : undefined;
    // An identity block is written for one client.
    const isAgentStated = input.agent !== undefined || input.writeMd;
    const { node, before } = mesh.store.write(() => {
      const left = mistaken && leaveMesh(call.open(mistaken.mesh), mistaken);
      const bound = left && left.id === boundTo?.id ? left : boundTo;
      return joinMesh(mesh, { ...input, project, agent, place, boundTo: bound, chosen: caller.chosen, isAgentStated });
    });
    if (mistaken)
      call.note(`Left mesh ${mistaken.mesh}. Mail cannot move between meshes, so what it got there stays there.`);
    meetCheckouts(mesh, node);
    const hasMoved = before && before.folder !== node.folder;
    if (hasMoved)
      call.note(`${before.project} was in ${oneLine(before.folder ?? "", 1000)}, which is gone. Its mail came along.`);
    if (hasMoved && workerOf(mesh, node.id))
      call.note(`Its worker names the old folder, and waits until the user runs \`mesh worker set ${project}\` again.`);
    if (before && before.project !== project)
      call.note(`${before.project} is now ${project}, in all of its sessions and worktrees.`);
    const [rival] = before
      ? []
      : nodesAt(
          mesh.store,
          place,
          (other) => !other.hasLeft && other.folder === node.folder && mayBeOf(other, agent) && other.id !== node.id,
        );
    if (rival) {
      call.note(
        `This folder is also ${rival.project} in mesh ${rival.mesh}, for the same client. Its sessions stay that node ` +
          `unless MESH_AS names this one, and a plain shell here now needs --as or --mesh. To undo this: mesh leave --as ${node.id}`,
      );
    }
    for (const { id, project: old } of before
      ? []
      : homelessNodes(mesh)
          .filter(({ id }) => mailCounts(mesh, id).unread > 0)
          .slice(0, 3)) {
      call.note(
        `Mail waits for ${old}, whose folder is gone. If it moved here: mesh leave && mesh join ${name} --project ${project} --replace --as ${id}`,
      );
    }
    const replaced = mistaken ?? (input.replace || hasMoved ? before : undefined);
    const folder = ownFolder(caller.place, node);
    // A correction must not leave a block that names the old identity.
    const hadBlock = folder && replaced && removeIdentityBlock(folder, replaced).length > 0;
    const instructions = folder && (input.writeMd || hadBlock) ? writeIdentityBlock(folder, node) : undefined;
    const namesakes = nodesMatching(mesh.store, project).filter((other) => other.mesh === name && !other.hasLeft);
    if (namesakes.length > 1)
      call.note(`${namesakes.length} nodes are named ${project}. Peers reach this one as ${node.id}.`);
    const peer = describePeer(mesh, node, reachOf(mesh, node), node.id);
    return {
      ...peer,
      mesh: name,
      folder: node.folder,
      rejoined: before !== undefined,
      instructions,
      unread: mailCounts(mesh, node.id).unread,
    };
  },
  render: (node) =>
    [
      `${node.rejoined ? "Rejoined" : "Joined"} mesh ${node.mesh} as ${node.project} (${node.node_id}, ${node.agent}, ` +
        `mode=${node.mode}) in ${oneLine(node.folder ?? "", 1000)}.`,
      node.instructions && `Wrote the identity block to ${oneLine(node.instructions, 1000)}.`,
      node.unread > 0 && `${plural(node.unread, "message")} waiting: mesh read`,
      !node.reachable &&
        "Mail waits until this node looks. An open session is woken if the user has run `mesh setup`; " +
          `with none open, if the user runs \`mesh worker set ${node.project} --client <name>\`.`,
    ]
      .filter(Boolean)
      .join("\n"),
});
