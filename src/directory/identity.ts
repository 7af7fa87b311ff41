import { basename } from "node:path";
import { MeshError, usageError } from "../base/errors.js";
import { didYouMean } from "../base/suggest.js";
import { oneLine, someOf } from "../base/text.js";
import type { Mesh } from "../log/feature.js";
import { meshNames } from "../log/meshes.js";
import { OPERATOR } from "../log/message.js";
import { memberSince } from "../log/read.js";
import type { Env } from "../store/home.js";
import type { Store } from "../store/store.js";
import { describeNode, nodesMatching, resolveAgent } from "./addresses.js";
import { isMissing, isStranded } from "./checkouts.js";
import { isProjectName, nameKey } from "./names.js";
import { addressOf, inhabitedMeshes, localNodesOfAllMeshes, type Node, nodesWithId } from "./nodes.js";
import { nodesAt, type Place, placeOf } from "./places.js";
import { agentAt } from "./seating.js";
import { findSession, type Session } from "./sessions.js";

/** What an interface knows about where a call comes from. */
export interface Origin {
  via: "cli" | "library" | "mcp" | "hook" | "http";
  cwd: string;
  env: Env;
  /** The pid of the calling process's parent. */
  parent?: number;
  /** It runs inside `mesh up`, for a front end that may be in a sandbox. */
  isWarm?: boolean;
  /** The id for the message that the call sends, so that a second attempt at the call sends no second message. */
  callId?: string;
  /** `mesh up` began it and fell silent, perhaps after doing part of it. */
  isResumed?: boolean;
  /** When the command was started, where that was before the operation. */
  startedAt?: number;
  /** Whether a person could be typing: standard input is a terminal. */
  terminal?: boolean;
  as?: string;
  mesh?: string;
  /** The client and session, where the interface knows better than the environment. */
  client?: string;
  session?: string;
  /** The only folders whose files may be read for the caller, where the interface runs outside its sandbox. */
  bounds?(): string[];
  /** The command as typed, to show when it has to be run elsewhere. */
  command?: string;
}

/** What the caller's environment shows. The client is a hint, and gives no identity. */
export interface Signs {
  client?: string;
  sessions: string[];
}

const places = new WeakMap<Origin, Place>();

/** Works out who is calling. Each question is answered from the store only when it is asked. */
export class Caller {
  readonly session: Session | undefined;
  readonly client: string | undefined;
  /** The explicit choice, from `--as` or MESH_AS. */
  readonly chosen: string | undefined;
  private readonly mesh: string | undefined;

  constructor(
    private readonly store: Store | undefined,
    private readonly origin: Origin,
    signs: Signs,
  ) {
    this.session = store && findSession(store, origin.session ? [origin.session] : signs.sessions);
    this.client = origin.client ?? signs.client;
    const chosen = origin.as ?? (origin.env.MESH_AS || undefined);
    this.chosen = chosen === undefined ? undefined : nameKey(chosen);
    this.mesh = origin.mesh === undefined ? undefined : nameKey(origin.mesh);
  }

  get place(): Place {
    let place = places.get(this.origin);
    if (!place) {
      place = placeOf(this.origin.cwd);
      places.set(this.origin, place);
    }
    return place;
  }

  /** Why this caller may not act as the operator; undefined if it may. */
  operatorRefusal(): string | undefined {
    const { via, env, terminal, as } = this.origin;
    const command = this.origin.command ?? "mesh …";
    const ask = `Only the operator may do this. Ask the user to run it in a terminal: ${command}`;
    if (this.session || via === "mcp" || via === "hook") return ask;
    if (this.chosen !== undefined && this.chosen !== OPERATOR) {
      return `Only the operator may do this, and --as or MESH_AS names a node. Run it in a terminal without: ${command}`;
    }
    // A client's allow rule for `mesh` does not match a variable prefix, so the user is asked before this runs.
    const isDeclared = nameKey(env.MESH_AS ?? "") === OPERATOR || (via !== "cli" && as !== undefined);
    if (this.client && !terminal && !isDeclared)
      return `${ask}\nFrom a script of the user's: MESH_AS=operator ${command}`;
    return undefined;
  }

  /** The session's own node, whatever the folder. */
  boundNode(): Node | undefined {
    const { store, session } = this;
    return store && session && nodesWithId(store, session.node).find(({ mesh }) => mesh === session.mesh);
  }

  private readonly isCandidate = (node: Node) =>
    !node.hasLeft && node.folder !== null && (!this.mesh || node.mesh === this.mesh);

  /** The joined nodes that this folder belongs to. */
  nodesHere(): Node[] {
    return this.store ? nodesAt(this.store, this.place, this.isCandidate) : [];
  }

  /** The calling node; undefined outside any joined folder. Throws when the choice is ambiguous or not allowed. */
  node(): Node | undefined {
    const { store, chosen } = this;
    if (!store) return undefined;
    const named =
      chosen === undefined ? undefined : nodesMatching(store, chosen.replace(/\/[^:@]*/, "")).filter(this.isCandidate);
    const bound = this.boundNode();
    if (bound) return this.sessionNode(store, bound, named);
    if (named && named.length < 2) return named[0];
    const here = this.nodesHere();
    let choices = named?.filter(({ id }) => here.some((node) => node.id === id)) ?? here;
    if (named && choices.length === 0) choices = named;
    const ofClient = choices.filter((node) => node.agent === this.client);
    if (ofClient.length > 0) choices = ofClient;
    if (choices.length < 2) return choices[0];
    // A hook cannot be asked which is meant, and a later join must not take a folder's sessions from its node.
    if (this.origin.via === "hook")
      return choices.sort((a, b) => memberSince(store, a.mesh, a.id) - memberSince(store, b.mesh, b.id))[0];
    const options = choices.map((node) => `--as ${describeNode(node)} in mesh ${node.mesh}`);
    throw usageError(
      `Several nodes could be calling. Choose with --as or --mesh:\n  ${options.slice(0, 20).join("\n  ")}`,
    );
  }

  /** Which agent of the calling node this is: its session's, the one chosen, or its checkout's. */
  agent(mesh: Mesh, node: Node): string {
    const { session, chosen } = this;
    const name = chosen?.split("/")[1]?.replace(/[:@].*/, "");
    const named = name === undefined ? undefined : resolveAgent(mesh, `${node.id}/${name}`);
    const seated = session?.node === node.id ? session.agent : null;
    const own = seated ?? (named && !session ? named : agentAt(mesh, node, this.place).id);
    if (!named || named === own) return own;
    throw usageError(`This session is ${addressOf(mesh, own)} and may not act as another. Leave out --as and MESH_AS.`);
  }

  private sessionNode(store: Store, bound: Node, named: Node[] | undefined): Node | undefined {
    // A folder may be in several meshes, and its session speaks for it in each.
    const isCounterpart = (node: Node) =>
      this.isCandidate(node) && node.folder === bound.folder && node.agent === bound.agent;
    const node = this.isCandidate(bound) ? bound : nodesAt(store, this.place, isCounterpart)[0];
    if (named && !named.some(({ id }) => id === node?.id)) {
      throw usageError(`This session is ${bound.project} and may not act as another. Leave out --as and MESH_AS.`);
    }
    return node;
  }

  /** The mesh that the operator means: the one named, this folder's, or the only one. */
  operatorMesh(): string {
    const known = this.store ? meshNames(this.store) : [];
    if (known.length === 0) throw this.notJoined();
    if (this.mesh) {
      if (known.includes(this.mesh)) return this.mesh;
      throw usageError(`No mesh "${oneLine(this.mesh, 80)}".${didYouMean(this.mesh, known)} Known: ${someOf(known)}.`);
    }
    const here = known.length > 1 ? [...new Set(this.nodesHere().map((node) => node.mesh))] : [];
    // A mesh that everyone has left is not likely to be meant.
    const inUse = known.length > 1 && here.length === 0 ? inhabitedMeshes(this.store as Store) : [];
    const [only, ...others] = [here, inUse].find((names) => names.length > 0) ?? known;
    if (only && others.length === 0) return only;
    throw usageError(`Several meshes could be meant. Choose with --mesh: ${someOf([only ?? "", ...others])}.`);
  }

  notJoined(): MeshError {
    const { store, chosen } = this;
    if (chosen === undefined && isMissing(this.origin.cwd))
      return new MeshError(
        "not_joined",
        "The current folder was removed. Change to the project's, or add --as <project>.",
      );
    if (chosen === undefined && isStranded(this.place.folder))
      return new MeshError(
        "not_joined",
        "This worktree has lost its repository. If that was moved, run in its new folder: git worktree repair <this worktree> && mesh join",
      );
    const meshes = store ? meshNames(store) : [];
    const hint = this.mesh && !meshes.includes(this.mesh) && didYouMean(this.mesh, meshes);
    if (hint)
      return new MeshError("not_joined", `No mesh "${oneLine(this.mesh ?? "", 80)}".${hint} If it is new: mesh join`);
    const mesh = this.mesh ?? (meshes.length === 1 ? meshes[0] : "<mesh>");
    const named = chosen !== undefined && chosen !== OPERATOR;
    const guess = named ? chosen : basename(this.place.folder);
    const join = `mesh join ${oneLine(mesh ?? "", 80)} --project ${isProjectName(guess) ? guess : "<name>"}`;
    if (!named) {
      // An agent is not told of an identity that it may not take.
      const isPerson = meshes.length > 0 && this.origin.terminal && !this.operatorRefusal();
      const others = isPerson ? "\nOr say who is calling: --as <project>, or --as operator for yourself." : "";
      return new MeshError("not_joined", `This folder has not joined a mesh. Run: ${join}${others}`);
    }
    const local = store ? localNodesOfAllMeshes(store).map((node) => node.project) : [];
    return new MeshError(
      "not_joined",
      `"${oneLine(chosen, 80)}" has not joined on this machine.${didYouMean(chosen, local)} In its folder, run: ${join}`,
    );
  }
}
