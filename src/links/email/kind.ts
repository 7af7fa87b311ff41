import { DAY } from "../../base/time.js";
import type { LinkKind } from "../link.js";
import { urlOf } from "../server.js";
import { secretAddress } from "./addresses.js";
import { MAILS_A_DAY } from "./limits.js";
import { configure, type EmailSettings } from "./settings.js";

export const email: LinkKind<EmailSettings> = {
  name: "email",
  replicates: true,
  cursor: "cursor",
  canaryInterval: DAY,
  flags: {
    smtp: { value: "<url>", help: "email: the server to send through, such as smtps://smtp.example.com" },
    address: { value: "<address>", help: "email: the account's address, if its user name is not one" },
    mailbox: { value: "<node=address>", list: true, help: "email: an agent's own mailbox, instead of a plus-address" },
    "token-command": { value: "<command>", help: "email: prints an OAuth2 access token, instead of a password" },
    "daily-quota": { value: "<n>", help: `email: the most mails to send in 24 hours (default: ${MAILS_A_DAY})` },
    operator: { value: "<who>", help: "your own mail address or IRC account" },
    allow: { value: "<who>", list: true, help: "mail addresses, @domains or IRC accounts that may write to agents" },
  },
  configure,
  invitation({ url, settings: { smtp, address, mailboxes, operator, allow, dailyQuota } }, isForGuest) {
    const mailbox = mailboxes.map((pair) => pair.join("="));
    const flags = { smtp: urlOf("smtp", smtp), address, mailbox, "daily-quota": dailyQuota?.toString() };
    // A guest cannot vouch for people.
    return { url, flags: isForGuest ? flags : { ...flags, operator, allow }, needsLogin: true };
  },
  unfitForGuests: ({ operator }) =>
    operator &&
    "with an email login might read your replies, which show your secret address, and could then approve as you",
  discloses(link) {
    const { smtp, address, mailboxes, operator } = link.settings;
    const readers = [...new Set([address, ...mailboxes.map(([, box]) => box)])].join(", ");
    const leaving = `This machine's messages in the mesh ${link.mesh} go through ${smtp.host} to ${readers}, signed but not encrypted, in at most ${link.settings.dailyQuota ?? MAILS_A_DAY} mails a day.`;
    if (!operator) return leaving;
    return (
      `${leaving} Mail for the operator also goes to ${operator}.\n` +
      `Your secret address is ${secretAddress(link)}. Mail to it counts as yours, and whoever reads ${address} ` +
      "can learn it, so keep both private."
    );
  },
  connect: async (link) => new (await import("./connection.js")).EmailConnection(link),
};
