import { oneLine } from "../../base/text.js";
import { explainFault } from "../../store/faults.js";
import { beat, endBeat, lastBeat, linesOf } from "../../store/heartbeats.js";
import type { Home } from "../../store/home.js";
import { statePath } from "../../store/layout.js";
import { tryLock } from "../../store/locks.js";
import type { HomeContext } from "../home-context.js";
import { RETRY_AFTER_MS } from "../limits.js";
import { notifyEnvironment } from "./environment.js";
import { type Need, needsIn } from "./needs.js";
import { desktopCommand, runCommand, runToTell } from "./programs.js";
import { type Route, routeSettings, routesIn } from "./routes.js";
import { type Notification, notificationOf } from "./text.js";
import type { Failure } from "./webhook.js";

// Each route has a record of what it has told, which is written after the telling: a crash repeats, and never loses.

/** How many needs that have ended stay on record, since one may only have been out of sight for a moment. */
const ENDED_KEPT = 500;

export function untold(home: Home, route: Route, needs: readonly Need[]): Need[] {
  const told = new Set(linesOf(home, `told-${route}`));
  return needs.filter(({ key }) => !told.has(key));
}

/** Whether the route's server has asked to be left alone for now. That binds every process. */
export function isPaused(home: Home, route: Route): boolean {
  const [, pause = 0] = linesOf(home, `untold-${route}`);
  return Math.abs(Date.now() - (lastBeat(home, `untold-${route}`) ?? 0)) < Math.min(Number(pause), RETRY_AFTER_MS);
}

async function transmit({ runtime, origin }: HomeContext, route: Route, notification: Notification) {
  const { home, config } = runtime;
  const env = notifyEnvironment(runtime, origin.env);
  if (route === "url")
    return (await import("./webhook.js")).postToWebhook(config.get(routeSettings.url()), env, notification);
  const fault = await (route === "desktop"
    ? runToTell(home, desktopCommand(notification), env)
    : runCommand(home, config.get(routeSettings.command()), env, notification.text));
  return fault ? { fault } : undefined;
}

/** Gives what went wrong, if anything did. */
async function tell(context: HomeContext, route: Route): Promise<Failure | undefined> {
  const { home } = context.runtime;
  const { needs, isPartial } = needsIn(context);
  const fresh = untold(home, route, needs);
  if (fresh.length === 0) return undefined;
  const failure = await transmit(context, route, notificationOf(fresh.map((need) => need.describe())));
  if (failure) return failure;
  const keys = new Set(needs.map(({ key }) => key));
  const ended = linesOf(home, `told-${route}`).filter((key) => !keys.has(key));
  beat(home, `told-${route}`, [...(isPartial ? ended : ended.slice(-ENDED_KEPT)), ...keys]);
  endBeat(home, `untold-${route}`);
  return undefined;
}

/** Sends one notification of all that a route has not told, unless another process is at it. False if that failed. */
export async function sendOn(context: HomeContext, route: Route): Promise<boolean> {
  const { home } = context.runtime;
  const unlock = tryLock(statePath(home, "notify", `${route}.lock`));
  if (!unlock) return true;
  try {
    if (isPaused(home, route)) return false;
    const failure = await tell(context, route).catch(
      (error): Failure => ({ fault: explainFault(error, home).message }),
    );
    if (failure) beat(home, `untold-${route}`, [oneLine(failure.fault, 400), String(failure.pause ?? 0)]);
    return !failure;
  } finally {
    unlock();
  }
}

/** For `mesh tick` and `mesh health`, which wait for no burst to end. False if a route failed. */
export async function notifyNow(context: HomeContext): Promise<boolean> {
  const sent = await Promise.all(routesIn(context.runtime.config).map((route) => sendOn(context, route)));
  return !sent.includes(false);
}
