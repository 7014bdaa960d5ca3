/* The calls on certificates and their authority. */
#include "services/coordinator/calls/routes.h"

#include "services/coordinator/state/authorities.h"
#include "services/coordinator/state/certificates.h"
#include "services/coordinator/state/journal.h"

static vg_status issue(vg_request *request, const PbIssueCertificateRequest *wanted, int64_t lineage,
                       PbCredentials **credentials) {
    if (*wanted->request_key && !*wanted->request_pem)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "request_key needs request_pem: the site keeps no private key to send again");
    return vg_certificate_issue(&request->work, wanted, lineage, credentials);
}

vg_status vg_issue_certificate(vg_request *request, const PbIssueCertificateRequest *in,
                               PbIssueCertificateResponse *out) {
    return issue(request, in, 0, &out->credentials);
}

vg_status vg_renew_certificate(vg_request *request, const PbRenewCertificateRequest *in,
                               PbRenewCertificateResponse *out) {
    const vg_identity *caller = request->caller;
    PbIssueCertificateRequest *wanted = vg_new(request->arena, PbIssueCertificateRequest);
    *wanted = (PbIssueCertificateRequest){
        wanted->base,         (PbRole)caller->role,
        (char *)caller->name, (uint32_t)((caller->expires_us - caller->issued_us) / G_TIME_SPAN_DAY),
        in->request_pem,      .request_key = in->request_key};
    return issue(request, wanted, request->lineage, &out->credentials);
}

vg_status vg_revoke_certificate(vg_request *request, const PbRevokeCertificateRequest *in,
                                G_GNUC_UNUSED PbRevokeCertificateResponse *out) {
    int64_t serial, lineage;
    PbCertificate *certificate;
    VG_TRY(vg_id_parse("a certificate's serial", in->serial, &serial));
    VG_TRY(vg_certificate_find(&request->work, serial, &certificate, &lineage));
    /* Workers have no store to look it up in, so saying yes would promise what we cannot keep. */
    if (certificate->role == PB_ROLE_SERVICE)
        return vg_fail(VG_FAILED_PRECONDITION, "a service's certificate ends only with its authority: run "
                                               "`veingate ca roll`, then `veingate ca retire`");
    if (lineage == request->lineage)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "that is your own certificate: issue another, and revoke this one with it");
    return vg_journal_perform(&request->work, (vg_act){VG_REVOKE_CERTIFICATE, lineage},
                              vg_arena_printf(request->arena, "of %s/%s",
                                              vg_role_name((vg_role)certificate->role), certificate->name));
}

vg_status vg_list_certificates(vg_request *request, const PbListCertificatesRequest *in,
                               PbListCertificatesResponse *out) {
    int64_t after;
    VG_TRY(vg_id_parse("a page token", in->page_token, &after));
    size_t most = vg_page_size(in->page_size);
    VG_TRY(vg_certificates_after(&request->work, after, most + 1, out));
    if (out->n_certificates > most) {
        out->n_certificates = most;
        out->next_page_token = out->certificates[most - 1]->serial;
    }
    return vg_ok();
}

static vg_status retire(vg_request *request, int64_t serial, bool force) {
    PbRollAuthorityResponse *left = vg_new(request->arena, PbRollAuthorityResponse);
    VG_TRY(vg_authority_dependants(&request->work, serial, true, left));
    if (left->n_waiting_for && !force)
        return vg_fail(VG_FAILED_PRECONDITION, "%s%s would be cut off: renew or revoke, or force it",
                       left->waiting_for[0], left->n_waiting_for > 1 ? " and others" : "");
    return vg_journal_perform(&request->work, (vg_act){VG_RETIRE_AUTHORITY, serial}, "on request");
}

vg_status vg_roll_authority(vg_request *request, const PbRollAuthorityRequest *in,
                            PbRollAuthorityResponse *out) {
    vg_work *work = &request->work;
    vg_authorities authorities;
    VG_TRY(vg_authorities_read(work, &authorities));
    if (in->step && in->step != authorities.next_step)
        return vg_fail(VG_FAILED_PRECONDITION, "the next step of the roll is %s",
                       vg_enum_name(request->arena, &PbRollStep_type, authorities.next_step));
    if (in->step == PB_ROLL_STEP_ADD)
        VG_TRY(vg_authority_add(work, false));
    if (in->step == PB_ROLL_STEP_SWITCH)
        VG_TRY(vg_authority_switch(work, authorities.other));
    if (in->step == PB_ROLL_STEP_RETIRE)
        VG_TRY(retire(request, authorities.other, in->force));
    VG_TRY(vg_authorities_read(work, &authorities));
    out->authorities_pem = authorities.trusted_pem;
    out->next_step = authorities.next_step;
    return out->next_step == PB_ROLL_STEP_RETIRE
               ? vg_authority_dependants(work, authorities.other, false, out)
               : vg_ok();
}
