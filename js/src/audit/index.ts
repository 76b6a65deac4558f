import type { AuditPage } from "../generated/views/audit/payload";
import { widgetOf } from "../live";
import { onPage, showPage } from "../offline";
import { audit } from "./kind";

export default widgetOf(audit);

onPage<AuditPage>(({ view, terms, note }) => {
  const absent = { term: "", caption: "This file holds no texts for this term.", readings: "" };

  showPage(audit, { _audit: view, _chosen: { term: null, text: null }, _note: note }, (request) => {
    if (request.op !== "audit_choose") return undefined;
    const { term: id, text } = request;
    if (id === null) return { _chosen: { term: null, text: null } };
    const term = terms.find((held) => held.id === id) ?? { ...absent, id, texts: [] };
    return { _chosen: { term, text } };
  });
});
