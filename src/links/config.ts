/** A mesh's links and trusted keys. They are in `config/`, because they decide where mail goes and whose word counts. */
import * as v from "valibot";
import { stateError } from "../base/errors.js";
import type { Mesh } from "../log/feature.js";
import { configFile } from "../store/config-file.js";

/** How long a token is good for. `after` is the end of the log when it was made. */
const term = () => ({ madeAt: v.number(), expires: v.number(), after: v.number() });

const keys = () => v.array(v.string());

const fileSchema = () =>
  v.strictObject({
    links: v.array(
      v.strictObject({
        name: v.pipe(v.string(), v.regex(LINK_NAME)),
        kind: v.string(),
        replicates: v.boolean(),
        url: v.string(),
        settings: v.unknown(),
        /** The clock of the first message that may leave. */
        since: v.number(),
        passwordFile: v.optional(v.string()),
        caFile: v.optional(v.string()),
        plainText: v.optional(v.boolean()),
        env: v.optional(v.record(v.string(), v.string())),
      }),
    ),
    trusted: keys(),
    /** `missing` is how many of its messages had not arrived when it was revoked. */
    revoked: v.optional(v.array(v.strictObject({ key: v.string(), missing: v.number() }))),
    /** This machine's invitations that are open, the keys that have used one, and its guest tokens with their kind of link. */
    invitations: v.optional(v.array(v.strictObject({ id: v.string(), ...term() }))),
    admitted: v.optional(keys()),
    guests: v.optional(v.array(v.strictObject({ key: v.string(), project: v.string(), kind: v.string(), ...term() }))),
    /** From the token that this home accepted with `key`: its maker's name and key, and the keys that it went by. */
    invited: v.optional(
      v.strictObject({
        ...{ host: v.string(), by: v.string(), keys: keys(), revoked: keys() },
        ...{ key: v.string(), invitation: v.optional(v.string()) },
      }),
    ),
    /** The project that this home is, if that was a guest token. */
    guestOf: v.optional(v.string()),
  });

export const LINK_NAME = /^[a-z\d][a-z\d-]{0,31}$/;

export type LinksConfig = v.InferOutput<ReturnType<typeof fileSchema>>;
export type LinkConfig = LinksConfig["links"][number];
export type Invitation = NonNullable<LinksConfig["invitations"]>[number];
export type Guest = NonNullable<LinksConfig["guests"]>[number];
export type Term = Omit<Invitation, "id">;

const NONE: LinksConfig = { links: [], trusted: [] };

export const folderOf = (mesh: Mesh, link: string): string => `${mesh.store.home.config}/links/${mesh.name}.d/${link}`;

function fileOf({ name }: Mesh) {
  // A mesh's name comes from `state/`, which agents can write, so it must not lead to a file outside `config/`.
  return name.includes("/") ? undefined : configFile(`links/${name}`, fileSchema, NONE);
}

export const linksConfig = (mesh: Mesh): LinksConfig => fileOf(mesh)?.read(mesh.store.home) ?? NONE;

export function changeLinksConfig(mesh: Mesh, change: (config: LinksConfig) => Partial<LinksConfig>): void {
  const file = fileOf(mesh);
  if (!file) throw stateError("A mesh with a slash in its name cannot have links.");
  file.update(mesh.store.home, (config) => ({ ...config, ...change(config) }));
}
