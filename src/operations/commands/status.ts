import { statSync } from "node:fs";
import { MeshError } from "../../base/errors.js";
import { formatBytes, oneLine } from "../../base/text.js";
import { addressOf } from "../../directory/nodes.js";
import { describePeer, type Peer } from "../../directory/peers.js";
import { reachOfAddressee } from "../../directory/reach.js";
import { gatherAsync } from "../../log/contain.js";
import { deadlineFaults } from "../../log/deadlines.js";
import type { Mesh } from "../../log/feature.js";
import { meshNames } from "../../log/meshes.js";
import { OPERATOR } from "../../log/message.js";
import { keptBackCount } from "../../log/revisions.js";
import { type MailCounts, mailCounts } from "../../mail/deliveries.js";
import { printedTo } from "../../mail/printed.js";
import { type Call, type MeshCall, operation } from "../operation.js";

interface OperatorMail extends MailCounts {
  mesh: string;
  quarantined: number;
}

interface Status extends Partial<Peer>, Partial<MailCounts> {
  joined: boolean;
  /** The calling agent's own. */
  address?: string;
  mesh?: string;
  database: string;
  /** On disk, with its write-ahead log. */
  database_bytes: number;
  operator: OperatorMail[];
  /** What other parts of the mesh have to say; outside a joined folder, how to join. */
  notes: string[];
}

const operatorMail = (mesh: Mesh): OperatorMail => ({
  mesh: mesh.name,
  ...mailCounts(mesh, OPERATOR),
  quarantined: keptBackCount(mesh),
});

/** An agent can do nothing about the operator's mail, so text tells only a person of it. */
const isToldOfOperator = ({ channel, caller, origin }: Call, isNode: boolean) =>
  !channel.bounded || (!caller.operatorRefusal() && (!isNode || origin.terminal));

/** In text, what a command has just printed to the caller is no longer news, though it is not yet confirmed. */
function ownMail({ mesh, me, session, channel }: MeshCall): MailCounts {
  const { unread, open } = mailCounts(mesh, me.id);
  const printed = channel.bounded && unread > 0 ? printedTo(mesh, { recipient: me.id, session }) : [];
  return { unread: Math.max(0, unread - printed.filter(({ state }) => state === "offered").length), open };
}

function databaseOf({ runtime }: Call) {
  const { database } = runtime.home;
  const sizeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  return { database, database_bytes: sizeOf(database) + sizeOf(`${database}-wal`) };
}

function unjoined(call: Call, advice: string): Status {
  const store = call.runtime.existingStore();
  const operator = (store && isToldOfOperator(call, false) ? meshNames(store) : []).map((name) =>
    operatorMail(call.open(name)),
  );
  return { joined: false, ...databaseOf(call), operator, notes: [advice] };
}

const waiting = ({ mesh, unread, open, quarantined }: OperatorMail) =>
  unread + open + quarantined > 0 &&
  `For the operator in ${mesh}: ${unread} unread, ${open} unanswered, ${quarantined} in quarantine ` +
    `(mesh inbox --as operator --mesh ${mesh})`;

export const status = operation({
  name: "status",
  group: "Core",
  summary: "Show who you are, whether peers can reach you, and what waits",
  examples: ["mesh status"],
  access: "anyone",
  warm: true,
  looksOnly: true,
  input: {},
  async run(_input, call): Promise<Status> {
    try {
      const member = call.identify("member");
      const { mesh, me, node } = member;
      const common = {
        joined: true,
        mesh: mesh.name,
        ...databaseOf(call),
        operator: isToldOfOperator(call, node !== undefined) ? [operatorMail(mesh)] : [],
      };
      const lines = await gatherAsync(
        mesh,
        mesh.features,
        (feature) => feature.status?.(mesh, me.id),
        (fault) => [`Part of this status is missing: ${fault}`],
      );
      const notes = [...lines, ...mesh.config.problems(), ...deadlineFaults(mesh)];
      if (!node) return { ...common, notes };
      const peer = describePeer(mesh, node, reachOfAddressee(mesh, node, me.id, "", true), node.id);
      return { ...common, ...peer, address: addressOf(mesh, me.id), ...ownMail(member), notes };
    } catch (error) {
      if (error instanceof MeshError && error.code === "not_joined") return unjoined(call, error.message);
      throw error;
    }
  },
  render: (status) =>
    [
      ...(status.node_id
        ? [
            `${status.project} in mesh ${status.mesh} (${status.node_id}, ${status.agent}, mode=${status.mode})`,
            `Your own address: ${status.address}`,
            `Delivery mode: ${status.delivery_mode}`,
            `Reachable: ${status.reachable ? "yes" : "no"} (${status.why})`,
            !status.reachable && "To wait for the next message: mesh inbox --wait",
            `Mail: ${status.unread} unread, ${status.open} unanswered`,
          ]
        : [status.joined && `operator of mesh ${status.mesh}`]),
      ...status.notes,
      ...status.operator.map(waiting),
      `Database: ${oneLine(status.database, 2000)} (${formatBytes(status.database_bytes)})`,
    ]
      .filter(Boolean)
      .join("\n"),
  failure: ({ joined }) => (joined ? undefined : "not_joined"),
});
