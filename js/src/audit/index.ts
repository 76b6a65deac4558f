import type { AuditPage } from "../generated/views/audit/payload";
import { widgetOf } from "../live";
import { onPage, showPage } from "../offline";
import { audit } from "./kind";
import { sameKey } from "./Texts";

export default widgetOf(audit);

onPage<AuditPage>(({ view, terms, note }) => {
  const absent = { caption: "This file holds no texts for this term.", texts: [] };
  const _chosen = { term: null, listed: null, text: null };

  showPage(audit, { _audit: view, _chosen, _note: note }, (request) => {
    if (request.op !== "audit_choose") return undefined;
    const { term, text } = request;
    const listed = term && (terms.find(([key]) => sameKey(key, term))?.[1] ?? absent);
    return { _chosen: { term, text, listed } };
  });
});
