import { signsIn } from "../clients/known.js";
import { agentById } from "../directory/agents.js";
import { Caller, type Origin } from "../directory/identity.js";
import { ownFolder } from "../directory/places.js";
import { copyFoldersOf } from "../log/attachment-copies.js";
import type { Runtime } from "../operations/runtime.js";

/**
 * The server runs outside its client's sandbox, so it reads only the project's files and attachments. The project is
 * the one that the server was started for: a call's own `--as` widens nothing. One that was started outside the
 * project has only `state/` to say where that is.
 */
export function boundsOfServer(runtime: Runtime, origin: Origin): string[] {
  const caller = new Caller(runtime.existingStore(), origin, signsIn(origin.env));
  const nodes = caller.session || caller.chosen ? [caller.node() ?? []].flat() : caller.nodesHere();
  return nodes.flatMap((node) => {
    const mesh = runtime.mesh(node.mesh);
    const agent = caller.agent(mesh, node);
    const folder = ownFolder(caller.place, node) ?? agentById(mesh, agent)?.seat?.folder ?? node.folder;
    return [folder ?? [], copyFoldersOf(mesh, agent)].flat();
  });
}
