/* The public API: each RPC, its handler, who may call it, and the transaction that its handler starts in.
 * An RPC that is not listed here is denied to everyone. */
#pragma once

#include "services/coordinator/calls/request.h"

#define VG_READERS (VG_ADMINISTRATORS | VG_AUDITORS)

// clang-format off
#define VG_COORDINATOR_ROUTES(X) \
    X(Access, Verify, vg_verify, VG_ADMINISTRATORS | VG_DOORS, VG_READ, VG_UNARY) \
    X(Access, Identify, vg_identify, VG_ADMINISTRATORS | VG_DOORS, VG_READ, VG_UNARY) \
    X(Access, GuideVerify, vg_guide_verify, VG_ADMINISTRATORS | VG_DOORS, VG_READ, VG_STREAMING) \
    X(Access, GuideIdentify, vg_guide_identify, VG_ADMINISTRATORS | VG_DOORS, VG_READ, VG_STREAMING) \
    X(Access, CheckLiveness, vg_check_liveness, VG_ADMINISTRATORS | VG_ENROLLERS | VG_DOORS, VG_READ, VG_UNARY) \
    X(Subject, CreateSubject, vg_create_subject, VG_ADMINISTRATORS, VG_WRITE, VG_UNARY) \
    X(Subject, GetSubject, vg_get_subject, VG_READERS | VG_ENROLLERS, VG_READ, VG_UNARY) \
    X(Subject, UpdateSubject, vg_update_subject, VG_ADMINISTRATORS, VG_WRITE, VG_UNARY) \
    X(Subject, ListSubjects, vg_list_subjects, VG_READERS | VG_ENROLLERS, VG_READ, VG_UNARY) \
    X(Subject, ImportSubjects, vg_import_subjects, VG_ADMINISTRATORS, VG_READ, VG_UNARY) \
    X(Subject, ExportSubjects, vg_export_subjects, VG_ADMINISTRATORS, VG_WRITE, VG_STREAMING) \
    X(Subject, Enrol, vg_enrol, VG_ADMINISTRATORS | VG_ENROLLERS, VG_READ, VG_UNARY) \
    X(Subject, GuideEnrol, vg_guide_enrol, VG_ADMINISTRATORS | VG_ENROLLERS, VG_READ, VG_STREAMING) \
    X(Subject, DeletePalm, vg_delete_palm, VG_ADMINISTRATORS | VG_ENROLLERS, VG_WRITE, VG_UNARY) \
    X(Subject, Erase, vg_erase, VG_ADMINISTRATORS, VG_WRITE, VG_UNARY) \
    X(Subject, ClearLockout, vg_clear_lockout, VG_ADMINISTRATORS, VG_WRITE, VG_UNARY) \
    X(Site, PutDoor, vg_put_door, VG_ADMINISTRATORS, VG_WRITE, VG_UNARY) \
    X(Site, GetDoor, vg_get_door, VG_READERS | VG_DOORS, VG_READ, VG_UNARY) \
    X(Site, ListDoors, vg_list_doors, VG_READERS, VG_READ, VG_UNARY) \
    X(Site, DeleteDoor, vg_delete_door, VG_ADMINISTRATORS, VG_WRITE, VG_UNARY) \
    X(Site, PutSensor, vg_put_sensor, VG_ADMINISTRATORS, VG_READ, VG_UNARY) \
    X(Site, ListSensors, vg_list_sensors, VG_READERS | VG_ENROLLERS, VG_READ, VG_UNARY) \
    X(Event, ListEvents, vg_list_events, VG_READERS, VG_READ, VG_UNARY) \
    X(Event, Watch, vg_watch, VG_READERS, VG_READ, VG_STREAMING) \
    X(Event, VerifyLog, vg_verify_log, VG_READERS, VG_READ, VG_UNARY) \
    X(Event, ExportCheckpoint, vg_export_checkpoint, VG_READERS, VG_READ, VG_UNARY) \
    X(Certificate, IssueCertificate, vg_issue_certificate, VG_ADMINISTRATORS, VG_WRITE, VG_UNARY) \
    X(Certificate, RenewCertificate, vg_renew_certificate, VG_CLIENTS, VG_WRITE, VG_UNARY) \
    X(Certificate, RevokeCertificate, vg_revoke_certificate, VG_ADMINISTRATORS, VG_WRITE, VG_UNARY) \
    X(Certificate, ListCertificates, vg_list_certificates, VG_READERS, VG_READ, VG_UNARY) \
    X(Certificate, RollAuthority, vg_roll_authority, VG_ADMINISTRATORS, VG_WRITE, VG_UNARY) \
    X(Maintenance, GetStatus, vg_get_status, VG_READERS, VG_READ, VG_UNARY) \
    X(Maintenance, RotateKeys, vg_rotate_keys, VG_ADMINISTRATORS, VG_READ, VG_UNARY) \
    X(Maintenance, Backup, vg_backup, VG_ADMINISTRATORS, VG_WRITE, VG_STREAMING) \
    X(Maintenance, UpgradeModel, vg_upgrade_model, VG_ADMINISTRATORS, VG_READ, VG_UNARY) \
    X(Maintenance, RollBackModel, vg_roll_back_model, VG_ADMINISTRATORS, VG_WRITE, VG_UNARY)
// clang-format on

#define VG_DECLARE_HANDLER(service, rpc, handler, callers, access, shape)                                    \
    vg_status handler(vg_request *request, const Pb##rpc##Request *in, Pb##rpc##Response *out);
VG_COORDINATOR_ROUTES(VG_DECLARE_HANDLER)
