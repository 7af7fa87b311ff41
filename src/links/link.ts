/**
 * What a kind of link implements, and what the shared loop gives it in return. A kind only moves bytes: the outbox,
 * retries, signatures, trust, deduplication, the credential check and reconnection are the loop's.
 */
import type { Wire } from "./signing/wire.js";

/** A flag of `mesh link add`. With no `value` it is a switch. */
export interface Flag {
  help: string;
  /** The placeholder shown in help, such as `<url>`. */
  value?: string;
  /** May be given several times, or as a comma-separated list; always read as an array. */
  list?: boolean;
}

/** The flags that were given, by their name without dashes in front: `flags["trust-pushers"]`. */
export type Flags = Record<string, string | string[] | boolean | undefined>;

/** Loaded by every `mesh link` command, so it imports its libraries lazily, from `connect`. */
export interface LinkKind<Settings = unknown> {
  name: string;
  /** Its own flags. `--name`, `--history`, `--password-file`, `--ca` and `--plain-text` are common to all kinds. */
  flags: Record<string, Flag>;
  /** Whether it carries the signed form of every message, so that other machines can rebuild the log from it. */
  replicates: boolean;
  /** Whether it reads `link.activity`, which is recorded only then. */
  journals?: boolean;
  /** Whether messages cost it so little that one is written to say that a question from afar was seen. */
  tellsSeen?: boolean;
  /** Milliseconds between test round trips. The default is an hour. */
  canaryInterval?: number;
  /** The key of `link.state`, alone or before a colon, whose removal makes it read the server from the start. */
  cursor?: string;
  /** Checks the URL and flags, and gives the JSON to save in `config/`. Throws an error that names the fix. */
  configure(url: string, flags: Flags, cwd: string): Settings;
  /**
   * The URL and flags with which another machine, or a guest, reaches the same server. They must hold no secret.
   * `needsLogin` defaults to whether this link has a password.
   */
  invitation?(link: Link<Settings>, isForGuest: boolean): { url: string; flags: Flags; needsLogin?: boolean };
  /** What a guest with this link's login could do that no guest may, if anything. It follows "a guest". */
  unfitForGuests?(settings: Settings): string | undefined;
  /** Tells the operator, in a sentence or two, what will leave the machine and who can read it. */
  discloses(link: Link<Settings>): string;
  /** Which messages a link that does not replicate wants. The default is all. */
  carries?(message: Wire): boolean;
  /** Connects and logs in. Throws if it cannot. */
  connect(link: Link<Settings>): Promise<Connection>;
}

/**
 * An open link. The loop runs one of `send`, `fetch`, `canary` and `alert` at a time, and only one process sends over a
 * link at once. Each must end, by a timeout if need be. After any of them throws, the loop records the failure, closes
 * the connection and, when live, connects again with a growing pause.
 */
export interface Connection {
  /**
   * Sends in order, and reports on each message as soon as the server has answered for it. What it does not report on
   * stays in the outbox. Throw when the link as a whole fails (a lost connection, a rate limit). Unless somebody
   * has `asked` for this sync, it may postpone messages to keep to the host's pace.
   */
  send(batch: Outgoing[], report: SendReport, asked: boolean): Promise<void>;
  /** Passes everything new to `link.receive`, and tells the server so only after that has returned. */
  fetch(asked: boolean): Promise<void>;
  /**
   * Under `mesh up`: stays until `signal` aborts, and rejects if the connection is lost. It calls `changed` to have the
   * loop run `fetch`, or calls `link.receive` itself. `send` may be called meanwhile.
   */
  watch(changed: () => void, signal: AbortSignal): Promise<void>;
  /** A real round trip through the server that leaves no message in the mesh. It is also the test of `link add`. */
  canary(): Promise<void>;
  /** Says a health alert, such as another link's failure, outside the log. */
  alert?(text: string): Promise<void>;
  /** Under `mesh up`: passes a short-lived signal to the other machines' `link.hear`. It need not arrive. */
  announce?(beacon: string): void;
  /** Under `mesh up`: called when the set of this machine's reachable nodes has changed. */
  presence?(): Promise<void>;
  /** Never throws, and leaves no timer or socket behind. */
  close(): Promise<void>;
}

export interface SendReport {
  /** The server has taken responsibility for these messages. Recorded on return. */
  accepted(...ids: string[]): void;
  /** The server refused this one message. It is reported and tried again later, and does not hold up the rest. */
  refused(id: string, reason: string): void;
  /** The server will never take this message's text. It is quarantined, and comes again as an envelope. */
  setAside(id: string, reason: string): void;
  /** What is not reported on has to wait until then. `why` completes "Mail waits …". */
  postponed(until: number, why: string): void;
}

/** Someone who writes or gets messages: a node, the operator, or a person or agent outside any machine. */
export interface Party {
  /** A node id, `operator` or `mesh`. */
  id: string;
  /** The project name. From outside, so untrusted text. */
  name: string;
  /** Whether it is a node of this machine, or the operator. */
  local: boolean;
  /** For someone who came in as a `Plain` sender over this link: their `address`. */
  address?: string;
}

export interface Outgoing {
  /** Signed. Its body is null if it is forgotten or quarantined; a released message is sent again with its body. */
  wire: Wire;
  from: Party;
  to: Party[];
}

/** Another machine's message, or the echo of one of ours. */
export interface Signed {
  /** As parsed from JSON, unchecked: the loop validates it and verifies its signature. */
  wire: unknown;
  /** Whether the operator vouches for the way it came (`--trust-pushers`, `--allow`). */
  vouched: boolean;
  /** Names it in a report if it is bad: a file name, a Message-ID. */
  ref: string;
}

/** What a person, or an agent without `mesh`, wrote. */
export interface Plain {
  /** Unique and the same on every reading (a Message-ID, a file name): the message's id is derived from it. */
  ref: string;
  /** `address` is how this link reaches them, and comes back as `Party.address` when they are answered. */
  sender: { name: string; address: string };
  /**
   * - `operator`: the link authenticated the operator. It becomes the operator's own message, signed by this machine,
   *   and may be a directive. A reply to a review that starts with "approve" or "block" is a verdict.
   * - `vouched`: an ordinary message, with no authority.
   * - `unverified`: listed in the inbox, but wakes nobody.
   * - `quarantined`: kept back until the operator releases it.
   */
  origin: "operator" | "vouched" | "unverified" | "quarantined";
  /** Addresses as a user types them. May be empty in a reply, which then goes to the author of `replyTo`. */
  to: string[];
  text: string;
  /** A leading `[REQUEST]` or the like sets the tag. */
  subject?: string;
  /** `question`, `broadcast`, or a tag of `mesh send`. Ignored in a reply. */
  kind?: string;
  /** The id of the message that it answers. */
  replyTo?: string;
  /** When it was written, in milliseconds. The default is now. */
  at?: number;
  context?: string;
  /** Other machines cannot read it where we did, so a vouched one goes out as this machine's own. */
  relay?: boolean;
  /** Fields that the mesh has no use for. They are kept in the message's data. */
  fields?: Record<string, unknown>;
}

/** What happened on this machine outside the log: a session started (`id` is null), or a node read a message. */
export interface Activity {
  cursor: number;
  at: number;
  party: Party;
  id: string | null;
}

export type Incoming = Signed | Plain;

/** A refusal (bad signature, unknown recipient, too large) is final, and the loop has already reported it. */
export type Intake = { status: "stored" | "duplicate"; id: string } | { status: "refused"; reason: string };

/** One configured link of one mesh, and the loop's services to it. */
export interface Link<Settings = unknown> {
  name: string;
  mesh: string;
  /** This machine's id. */
  machine: string;
  /** Whether that id may never be seen again, so that the server should keep nothing for it. */
  isShortLived?: boolean;
  /** The environment for any program that the link runs. */
  env: Readonly<Record<string, string | undefined>>;
  /** Holds no password: `link add` refuses one. */
  url: string;
  settings: Settings;
  /** A private folder in `config/` for this link's files. It may not exist yet. */
  folder: string;
  /** The content of `--password-file`, less its final line break. */
  password: string | undefined;
  /** The PEM text of `--ca`. */
  ca: string | undefined;
  /** Whether a connection to `host` may go without TLS: on loopback, or with `--plain-text`. */
  allowsPlainText(host: string): boolean;
  /** 32 unguessable hex digits, always the same for this link and `purpose`, and stored nowhere. For reply tokens. */
  token(purpose: string): string;
  /** Cursors and other JSON that is local to this link. It lives in the database, so it must hold no secret. */
  state: {
    get<T>(key: string): T | undefined;
    /** `undefined` deletes. */
    set(key: string, value: unknown): void;
  };
  /** Stores a batch, and sets the keys of `state`, in one transaction. Throws only if the store fails. */
  receive(batch: Incoming[], state?: Record<string, unknown>): Intake[];
  /** Reports something that could not even be parsed, once for each `ref`. */
  skip(ref: string, reason: string): void;
  /**
   * Says that the server holds something which it will not hand over, or with `undefined` that it no longer does. The
   * link runs on but counts as failing, and so keeps gates closed: what is missing could be a block.
   */
  stall(why: string | undefined): void;
  /** Makes an agent without `mesh` a node that is listed and can be addressed. */
  register(sender: Plain["sender"], role: string, vouched: boolean): void;
  /** Whether the server is known to have the message: it accepted it, or handed it to us. */
  has(message: Pick<Wire, "id" | "body">): boolean;
  /** Call when the server has lost what it had accepted. Puts this machine's messages back in the outbox. */
  resend(why: string): void;
  /** Takes in another machine's `announce`. */
  hear(beacon: string): void;
  /** What has happened after `cursor`, oldest first. Earlier entries are dropped. Needs `LinkKind.journals`. */
  activity(cursor: number): Activity[];
  /** Whether a recipient on this machine is done with a message. */
  isRead(id: string, recipient: string): boolean;
  /** Who a node id stands for. */
  party(id: string): Party;
  /** A stored message, by its full id. Its body is null if it is forgotten or in quarantine. */
  message(id: string): Omit<Wire, "v" | "bodyHash" | "key" | "signature"> | undefined;
  /** The nodes that are joined now, on any machine. */
  nodes(): (Party & { client: string; role: string; topics: string[]; reachable: boolean })[];
}
