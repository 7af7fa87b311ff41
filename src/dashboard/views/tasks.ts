import { cut, oneLine } from "../../base/text.js";
import type { Mesh } from "../../log/feature.js";
import { type Message, OPERATOR } from "../../log/message.js";
import { repliesIn } from "../../log/read.js";
import { present } from "../../mail/present.js";
import { messageId, optional } from "../../operations/fields.js";
import { RESULT_FILES } from "../../work/limits.js";
import { endingOfTask } from "../../work/tasks/ending.js";
import { describeTask, stateOfTask } from "../../work/tasks/list.js";
import { closedTasks, findTask, openTasks, type Task, taskIn } from "../../work/tasks/task.js";
import { EXCERPT_BYTES, LIST_MESSAGES } from "../limits.js";
import { entry } from "./entry.js";
import { view } from "./view.js";

const TITLE_BYTES = 80;

/** Another task, as one names it. */
function mention(mesh: Mesh, id: string) {
  const task = taskIn(mesh, id);
  if (!task || task.root.quarantinedFor) return [];
  const state = endingOfTask(mesh, task)?.status ?? stateOfTask(mesh, task);
  return [{ id, title: oneLine(task.root.body?.text ?? "[forgotten]", TITLE_BYTES), state }];
}

/** What a spawned agent's branch held at its latest result. Another machine may have put anything there. */
function changesIn(answers: Message[]) {
  const work = answers.findLast(({ body }) => body?.data?.work)?.body?.data?.work;
  const { branch, files } = (work ?? {}) as Record<string, unknown>;
  if (typeof branch !== "string" || !Array.isArray(files)) return undefined;
  const names = files.slice(0, RESULT_FILES).map((file) => oneLine(String(file)));
  return { branch: oneLine(branch), files: names, may_be_more: names.length === RESULT_FILES };
}

function detailed(mesh: Mesh, task: Task) {
  const described = describeTask(mesh, task);
  const ending = endingOfTask(mesh, task);
  const { closer } = task;
  const owners = repliesIn(mesh, task.id).filter(
    ({ author, quarantinedFor, meta }) => author === described.owner_id && !quarantinedFor && !meta.late,
  );
  const followUp = closer && owners.findLast(({ kind, clock }) => kind === "answer" && clock > closer.clock);
  return {
    ...described,
    // A letter more than is shown tells the page that it was cut.
    text: cut(described.text, EXCERPT_BYTES + 4),
    context: described.context && cut(described.context, EXCERPT_BYTES),
    attachments: present(mesh, task.root, OPERATOR).attachments,
    has_failed: ending?.status === "failed",
    comes_after: task.after.flatMap((id) => mention(mesh, id)),
    part_of: task.parent ? mention(mesh, task.parent) : [],
    /** What ended it, and the answer to its latest follow-up. */
    results: [ending?.message, followUp].flatMap((message) => (message ? entry(mesh, message) : [])),
    changes: changesIn(owners),
  };
}

/** One page of the open tasks, failed ones first and the rest in order, and then of the closed ones, latest first. */
export const tasks = view(
  "tasks",
  "operator",
  { before: optional(messageId("The last task of the page before")) },
  ({ before }, { mesh }) =>
    mesh.store.read(() => {
      const all = openTasks(mesh);
      const failed = new Set(all.filter((task) => endingOfTask(mesh, task)));
      const inOrder = [...failed, ...all.filter((task) => !failed.has(task))];
      const last = before ? findTask(mesh, before, OPERATOR) : undefined;
      const open = last?.isOpen === false ? [] : inOrder.slice(inOrder.findIndex(({ id }) => id === last?.id) + 1);
      const room = Math.max(0, LIST_MESSAGES + 1 - open.length);
      const found = [...open, ...closedTasks(mesh, last?.isOpen ? undefined : last, room)];
      const page = found.slice(0, LIST_MESSAGES);
      return {
        open: page.filter(({ isOpen }) => isOpen).map((task) => detailed(mesh, task)),
        closed: page.filter(({ isOpen }) => !isOpen).map((task) => detailed(mesh, task)),
        open_count: all.length,
        older: found.length > page.length ? page.at(-1)?.id : undefined,
      };
    }),
);
