import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import PostalMime from "postal-mime";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { EmailConnection } from "../../../src/links/email/connection.js";
import { MAX_MAIL_BYTES } from "../../../src/links/email/limits.js";
import { configure } from "../../../src/links/email/settings.js";
import { until } from "../../helpers/until.js";
import { party, stubLink, wire } from "../../links/email-irc-link.js";
import { draftIn, guest, linkAll, machine, texts } from "../../links/machines.js";
import { PASSWORD, startMail } from "../servers/mail.js";
import { arrival, goLive } from "./email-irc-live.js";

const users = Array.from({ length: 40 }, (_, index) => `user${index}`);
const unused = [...users];
const at = (user) => `${user}@mesh.test`;
let server = null;

beforeAll(async () => {
  server = await startMail(users);
});
afterAll(() => server?.stop());

const linkTo = (user, flags = {}, on = server) => ({
  kind: "email",
  url: `imap://${at(user)}@127.0.0.1:${on.imap}`,
  smtp: `smtp://127.0.0.1:${on.smtp}`,
  passwordFile: on.passwordFile,
  ...flags,
});

/** A machine with the project `api`, linked to an account of its own. `ana` may write to it. */
async function linked(flags = {}) {
  const [box, ana] = unused.splice(0, 2);
  const api = await machine("api");
  const added = await api.op.linkAdd(linkTo(box, { allow: [at(ana)], ...flags }));
  await api.sync();
  return { api, box, ana, added };
}

/** Finds a mail as a stock client does, which marks it as read. */
const open = (user, search) =>
  until(`${user} to have mail with ${search}`, async () => {
    const uid = /\d+(?=\s*$)/.exec(await server.imapCurl(user, "INBOX", `UID SEARCH ${search}`))?.[0];
    return uid && PostalMime.parse(await server.imapCurl(user, `INBOX;UID=${uid}`));
  });

const write = (from, to, headers, body) => server.post(from, to, `From: ${from}\nTo: ${to}\n${headers}\n\n${body}\n`);

const answer = (from, mail, text, { to = mail.replyTo[0].address, headers = "" } = {}) =>
  write(
    from,
    to,
    `${headers}Subject: Re: ${mail.subject}\nIn-Reply-To: ${mail.messageId}`,
    `${text}\n\nOn Mon, 4 Jan 2027 at 10:02, api <${to}> wrote:\n${mail.text.replace(/^/gm, "> ")}`,
  );

const said = async ({ op }) => (await op.log({ limit: 5000 })).map(({ text }) => text);

test("two homes on one account ask and answer over TLS, and a stock client follows the thread", async () => {
  const box = unused.shift();
  const [api, web] = [await machine("api"), await machine("web")];
  const secure = { url: `imaps://${at(box)}@127.0.0.1:${server.imaps}`, smtp: `smtps://127.0.0.1:${server.smtps}` };
  await linkAll([api, web], linkTo(box, { ...secure, ca: server.cert }));
  await until("the homes to meet", async () => (await api.sync()) && (await api.node.peers()).length === 2);

  const { id } = await api.shell.json("ask", "Which port? 포트", "--to", "web");
  expect(await api.shell.json("log", "--via", "email")).not.toContainEqual(expect.objectContaining({ id }));
  await api.shell.ok("sync");
  expect(await api.shell.json("log", "--via", "email")).toContainEqual(expect.objectContaining({ id }));
  await arrival(web.node, "Which port? 포트", web);
  await web.shell.ok("reply", id, "8080");
  await web.shell.ok("sync");
  expect(await arrival(api.node, "8080", api)).toMatchObject({ from: "web", reply_to: id });

  const question = await open(box, `HEADER Message-ID ${id}`);
  expect(question).toMatchObject({ subject: "[REQUEST] Which port? 포트", to: [{ address: at(`${box}+web`) }] });
  const reply = await open(box, `HEADER In-Reply-To ${id}`);
  expect(reply).toMatchObject({ subject: `Re: ${question.subject}`, references: question.messageId });
  expect(reply.text).toMatch(/^8080\n/);
  expect(await server.imapCurl(box, "INBOX", "SEARCH HEADER X-Agent-Mesh-Part canary")).not.toMatch(/\d/);
});

test("a token brings a machine and a guest to the same account", async () => {
  const [{ api }, web, { passwordFile }] = [await linked(), await machine("web"), server];
  /** Mail is delivered a moment after it is accepted. */
  const onceItIsThere = (accept) =>
    until("the invitation to arrive", () =>
      accept().catch((error) => {
        if (!/does not have this invitation|no word of this token/.test(error.message)) throw error;
      }),
    );
  const { token } = await api.op.linkInvite();
  await expect(web.op.linkAccept({ token })).rejects.toThrow("--password-file");
  await onceItIsThere(() => web.op.linkAccept({ token, passwordFile }));
  await until("web to be trusted", async () => (await api.sync()) && (await api.node.peers()).length === 2);

  const forGuest = await api.op.linkInvite({ guest: "ci" });
  const ci = await onceItIsThere(() => guest(forGuest.token, { passwordFile }));
  const reasons = draftIn([ci]);
  await until("web to be known", async () => (await ci.sync()) && (await ci.node.peers()).length === 3);
  const { id } = await ci.node.reviewRequest({ text: "Look.", to: "web", path: "draft.md" });
  await ci.sync();
  await until("the request", async () => (await web.sync()) && (await web.node.inbox()).some((one) => one.id === id));
  await web.node.reviewApprove({ id, text: "Fine." });
  await web.sync();
  await until("the gate to open", async () => (await reasons(ci)).length === 0);
});

test("no guest is invited to an account that the operator answers through", async () => {
  const { api } = await linked({ operator: at("boss") });
  await expect(api.op.linkInvite({ guest: "ci" })).rejects.toThrow("could then approve as you");
  expect(await api.op.linkInvite()).toHaveProperty("token");
});

test("nor does the operator start to answer through an account that a guest has", async () => {
  const { api, box } = await linked();
  await api.op.linkInvite({ guest: "ci" });
  const withOperator = linkTo(box, { operator: at("boss"), name: "mine" });
  await expect(api.op.linkAdd(withOperator)).rejects.toThrow("mesh link retire ci");
  await api.op.linkRetire({ machine: "ci" });
  expect(await api.op.linkAdd(withOperator)).toMatchObject({ name: "mine" });
  await expect(api.op.linkInvite({ guest: "ci", link: "email" })).rejects.toThrow("could then approve as you");
});

test("with a mailbox for each agent, live homes ask and answer by IDLE, and a person reaches any agent", async () => {
  const [apiBox, webBox, docsBox, ana] = unused.splice(0, 4);
  const [api, web] = [await machine("api"), await machine("web")];
  const docs = (await api.world.join("docs")).library();
  const flags = { mailbox: [`api=${at(apiBox)}`, `web=${at(webBox)}`, `docs=${at(docsBox)}`], allow: [at(ana)] };
  for (const [one, other, box] of [
    [api, web, apiBox],
    [web, api, webBox],
  ]) {
    await one.op.linkTrust({ key: other.key });
    await one.op.linkAdd(linkTo(box, { ...flags, ca: server.cert }));
    goLive(one);
  }
  await until("the homes to meet", async () => (await api.node.peers()).length === 3);
  const asked = api.shell.json("ask", "Which port?", "--to", "web", "--timeout", "60");
  await web.node.reply({ id: (await arrival(web.node, "Which port?")).id, text: "8080" });
  expect(JSON.stringify((await asked).answer)).toContain("8080");

  await write(at(ana), at(docsBox), "Subject: Typo", "Please fix the README");
  await arrival(docs, "Please fix the README");
  await write(at(ana), at(`${apiBox}+web`), "Subject: Far", "For the other machine");
  await arrival(web.node, "For the other machine");
});

test("our own mail, a holiday reply, a bounce and one real mail twice make one message", async () => {
  const { api, box, ana } = await linked();
  await api.node.send({ text: "Deploying now", to: ["operator"] });
  await api.sync();
  const own = await open(box, "SUBJECT Deploying");
  const before = await said(api);
  const count = server.files(box).length;

  const to = at(`${box}+api`);
  await answer(at(ana), own, "I am away", { headers: "Auto-Submitted: auto-replied\n" });
  await server.post("", to, `From: MAILER-DAEMON@mesh.test\nTo: ${to}\nSubject: Undelivered Mail\n\nSorry\n`);
  const real = "Subject: Status\nMessage-ID: <real@mesh.test>\nDate: Mon, 4 Jan 2027 10:02:00 +0000";
  for (const _ of [1, 2]) await write(at(ana), to, real, "Is the deploy done?");
  await until("the mail to be delivered", () => server.files(box).length === count + 4);

  const { skipped } = await api.sync();
  expect(skipped.map(({ reason }) => reason)).toEqual([expect.stringContaining("bounced")]);
  expect(await said(api)).toEqual([...before, "Is the deploy done?"]);

  await api.node.reply({ id: (await arrival(api.node, "Is the deploy done?")).id, text: "Since noon" });
  await api.sync();
  const reply = await open(ana, "BODY noon");
  expect(reply).toMatchObject({ subject: "Re: [REQUEST] Status", inReplyTo: "<real@mesh.test>", attachments: [] });
  await answer(at(ana), reply, "And the migration?");
  expect((await arrival(api.node, "migration", api)).text).toBe("And the migration?");
});

test("the operator answers by a reply token, and From proves nothing", async () => {
  const boss = unused.shift();
  const { api, box, added } = await linked({ operator: at(boss) });
  const { id } = await api.node.ask({ text: "May I drop the table?", to: "operator", timeout: 0 });
  await api.sync();
  const mail = await open(boss, "SUBJECT table");

  await answer(at(boss), mail, "Yes, says a forger", { to: at(`${box}+api`) });
  await until("the forgery to be held", async () => (await api.sync()) && (await api.op.quarantineList()).length > 0);
  expect(await api.node.inbox()).toEqual([]);
  await answer("phone@mesh.test", mail, "No, keep it");
  expect(await arrival(api.node, "No, keep it", api)).toMatchObject({
    ...{ from: "operator", kind: "answer", reply_to: id, text: "No, keep it" },
  });

  const [secret] = /\S+\+op\.\S+@mesh\.test/.exec(JSON.stringify(added));
  await write(at(boss), secret, "Subject: [DIRECTIVE] Freeze", `No deploys today. ${secret}`);
  expect(await arrival(api.node, "No deploys", api)).toMatchObject({ from: "operator", kind: "directive" });

  const backup = join(api.world.dir, "backup.db");
  await api.world.operator.ok("backup", backup);
  const stored = readFileSync(backup, "latin1") + (await api.world.operator.ok("link", "list", "--json"));
  const tokens = [secret, mail.replyTo[0].address].map((address) => /[0-9a-f]{28}/.exec(address)[0]);
  for (const hidden of [PASSWORD, ...tokens]) expect(stored.includes(hidden)).toBe(false);
});

test("the operator approves a review by mail, and a forged or borrowed approval opens no gate", async () => {
  const boss = unused.shift();
  const { api, box, ana } = await linked({ operator: at(boss) });
  const mails = {};
  for (const path of ["plan.md", "other.md"]) {
    writeFileSync(join(api.shell.cwd, path), `The text of ${path}\n`);
    const { id } = await api.shell.json("review", "request", "Ready?", "--to", "operator", "--path", path);
    await api.sync();
    mails[path] = await open(boss, `HEADER Message-ID ${id}`);
  }
  const gate = async (path) => (await api.shell.run("gate", "--path", path)).code;
  const plan = mails["plan.md"];
  expect([plan.subject, plan.text]).toEqual([
    "[REVIEW] Review of plan.md",
    expect.stringContaining("The text of plan.md"),
  ]);

  for (const from of [boss, ana]) await answer(at(from), plan, "approve", { to: at(`${box}+api`) });
  await answer(at(boss), plan, "Approve. Fine by me", { to: mails["other.md"].replyTo[0].address });
  await arrival(api.node, "Fine by me", api);
  await until("the forgeries", async () => (await api.sync()) && (await said(api)).includes("approve"));
  expect([await gate("plan.md"), await gate("other.md")]).toEqual([6, 0]);
  await answer(at(boss), plan, "approve\n\nShip it.");
  await arrival(api.node, "Ship it", api);
  expect(await gate("plan.md")).toBe(0);
});

test("a block that is altered in the mailbox into an approval opens no gate", async () => {
  const box = unused.shift();
  const [api, web] = [await machine("api"), await machine("web")];
  await linkAll([api, web], linkTo(box));
  await until("the homes to meet", async () => (await api.sync()) && (await api.node.peers()).length === 2);
  writeFileSync(join(api.shell.cwd, "plan.md"), "Drop the table\n");
  const { id } = await api.shell.json("review", "request", "Ready?", "--to", "web", "--path", "plan.md");
  await api.sync();
  await arrival(web.node, "Ready?", web);
  await web.shell.ok("review", "block", id, "Too risky");
  await web.sync();

  const block = await open(box, "BODY risky");
  const altered = { ...JSON.parse(Buffer.from(block.attachments[0].content)), kind: "approval" };
  for (const file of server.files(box)) if (readFileSync(file, "utf8").includes("Too risky")) rmSync(file);
  const headers =
    "X-Agent-Mesh: team\nX-Agent-Mesh-Part: message\nContent-Type: application/json; name=mesh-message.json";
  await write(at(box), at(box), headers, JSON.stringify(altered));
  const skipped = await until("the report", async () => (await api.op.sync())[0].skipped[0]);
  expect(skipped.reason).toMatch(/signature/);
  expect((await api.shell.run("gate", "--path", "plan.md")).code).toBe(6);
});

test("mail that a person opened first still arrives, and a new UIDVALIDITY neither loses nor repeats any", async () => {
  const { api, box, ana } = await linked();
  await write(at(ana), at(`${box}+api`), "Subject: One", "Opened first");
  await open(box, "SUBJECT One");
  await arrival(api.node, "Opened first", api);

  const validity = async () =>
    /UIDVALIDITY (\d+)/.exec(await server.imapCurl(box, "", "STATUS INBOX (UIDVALIDITY)"))[1];
  const before = await validity();
  // The mailbox is rebuilt with fewer mails, so the new one's number is below the old cursor.
  for (const file of server.files(box)) if (!readFileSync(file, "utf8").includes("Opened first")) rmSync(file);
  for (const name of ["dovecot.index.log", "dovecot.index.cache", "dovecot.index", "dovecot.list.index.log"]) {
    rmSync(join(server.folder, "mail", box, name), { force: true });
  }
  writeFileSync(join(server.folder, "mail", box, "dovecot-uidlist"), "3 V12345 N1\n");
  await write(at(ana), at(`${box}+api`), "Subject: Two", "After the rebuild");
  await arrival(api.node, "After the rebuild", api);
  expect(await validity()).not.toBe(before);
  expect(texts(await api.node.inbox())).toEqual(["Opened first", "After the rebuild"]);
});

test("a mail is marked as seen only once it is stored", async () => {
  const { api, box, ana } = await linked();
  await write(at(ana), at(`${box}+api`), "Subject: Flag", "Keep me");
  const unseen = async () => /\d/.test(await server.imapCurl(box, "INBOX", "SEARCH UNSEEN SUBJECT Flag"));
  await until("the mail to be delivered", unseen);

  const { store } = api.world.domain();
  store.run("CREATE TRIGGER full BEFORE INSERT ON messages BEGIN SELECT RAISE(ROLLBACK, 'disk full'); END");
  expect((await api.shell.run("sync")).code).toBe(4);
  expect(await unseen()).toBe(true);
  store.run("DROP TRIGGER full");
  await arrival(api.node, "Keep me", api);
  expect(await unseen()).toBe(false);
});

test("a refused recipient or an oversized mail is reported, and holds up nothing else", async () => {
  const { api, box, ana } = await linked({ operator: at("nobody") });
  const refused = await api.node.ask({ text: "Anyone there?", to: "operator", timeout: 0 });
  await write(at(ana), at(`${box}+api`), "Subject: Big", `${"x".repeat(990)}\n`.repeat(MAX_MAIL_BYTES / 990));
  await write(at(ana), at(`${box}+api`), "Subject: Small", "A small one");
  await until("both to be delivered", async () =>
    /\d \d/.test(await server.imapCurl(box, "INBOX", `SEARCH FROM ${ana}@`)),
  );

  const [result] = await api.op.sync();
  expect(result.error).toMatch(/nobody@mesh\.test: 550/);
  expect(result.skipped[0].reason).toContain(`over ${MAX_MAIL_BYTES} bytes`);
  const { id } = await api.node.reply({ id: (await arrival(api.node, "A small one")).id, text: "Still here" });
  await api.op.sync();
  await open(box, `HEADER Message-ID ${id}`);
  expect((await server.imapCurl(box, "INBOX", "SEARCH SUBJECT Anyone")).match(/\d+/g)).toHaveLength(1);

  expect(result.error).toContain(`mesh forget ${refused.id}`);
  await api.op.forget({ id: refused.id });
  await api.sync();
});

test("a wrong password or an unknown certificate adds no link", async () => {
  const box = unused.shift();
  const { op, world } = await machine("api");
  const passwordFile = join(world.dir, "wrong");
  writeFileSync(passwordFile, "not the password");
  await expect(op.linkAdd(linkTo(box, { passwordFile }))).rejects.toThrow(/IMAP.*--password-file/);
  const [url, smtp] = [`imaps://${at(box)}@127.0.0.1:${server.imaps}`, `smtps://127.0.0.1:${server.smtps}`];
  await expect(op.linkAdd(linkTo(box, { url }))).rejects.toThrow(/IMAP.*self.signed/);
  await expect(op.linkAdd(linkTo(box, { smtp }))).rejects.toThrow(/SMTP.*self.signed/);
  expect(await world.operator.ok("link", "list")).not.toContain(box);
});

test("off loopback, imap:// and smtp:// insist on verified TLS", async () => {
  const { url, smtp } = linkTo(unused.shift());
  const link = stubLink(configure(url, { smtp }), { password: PASSWORD, allowsPlainText: () => false });
  const connection = new EmailConnection(link);
  onTestFinished(() => connection.close());
  await expect(connection.fetch()).rejects.toThrow(/IMAP.*self.signed/);
  await expect(connection.send([{ wire: wire(), from: party("web"), to: [] }], {})).rejects.toThrow(
    /SMTP.*self.signed/,
  );
});

test("stopped servers are a failure, not an empty inbox, and a live link catches up when they are back", async () => {
  const { api, box, ana } = await linked();
  onTestFinished(() => server.dovecot.start().then(server.postfix.start));
  const failure = async () => {
    const { code, stdout, stderr } = await api.shell.run("sync");
    return code === 4 ? stdout + stderr : "";
  };
  await server.dovecot.stop();
  expect(await failure()).toMatch(/IMAP.*ECONNREFUSED/);
  await server.dovecot.start();
  goLive(api);
  await api.sync();

  await server.postfix.stop();
  const { id } = await api.node.send({ text: "Written in the outage", to: ["operator"] });
  expect(await failure()).toMatch(/SMTP/);
  await Promise.all([server.postfix.start(), server.dovecot.stop()]);
  await write(at(ana), at(`${box}+api`), "Subject: Meanwhile", "Came in the outage");
  await server.dovecot.start();
  await arrival(api.node, "Came in the outage");
  await open(box, `HEADER Message-ID ${id}`);
  expect(texts(await api.node.inbox())).toEqual(["Came in the outage"]);
});

test("1,700 mails into a rate limit, with a sync killed each way: all is reported, and each arrives once", async () => {
  const limited = await startMail(["burst"], { rateLimit: 600 });
  onTestFinished(limited.stop);
  const [api, web] = [await machine("api"), await machine("web")];
  await linkAll([api, web], linkTo("burst", { dailyQuota: "100000" }, limited));
  await until("the homes to meet", async () => (await api.sync()) && (await api.node.peers()).length === 2);
  const sent = Array.from({ length: 1700 }, (_, index) => `Build ${index} finished`);
  for (const text of sent) await api.op.send({ text, to: ["web"] });

  async function killSync({ shell }, what, begun) {
    const run = shell.start("sync");
    await until(what, begun);
    run.child.kill("SIGKILL");
    expect((await run.done).signal).toBe("SIGKILL");
  }
  await killSync(api, "some mail to be sent", () => limited.files("burst").length > 50);

  const first = await api.shell.run("sync");
  expect([first.code, first.stdout + first.stderr]).toEqual([4, expect.stringMatching(/450 .*too much mail/)]);
  let [result] = await api.op.sync();
  expect(result.waiting).toBeGreaterThanOrEqual(1100);
  while (!result.ok) {
    await limited.newRateWindow();
    [result] = await api.op.sync();
  }

  const received = async () => (await web.op.log({ limit: 5000 })).filter(({ text }) => text.startsWith("Build"));
  await killSync(web, "some mail to be stored", async () => (await received()).length > 0);
  await until("all of it", async () => (await web.sync()) && (await received()).length >= sent.length);
  expect(texts(await web.node.inbox()).sort()).toEqual(sent.sort());
}, 300_000);
