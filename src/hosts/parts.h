// The steps of reading and lowering hosts, each in a file of its own.
#ifndef EPISIM_HOSTS_PARTS_H
#define EPISIM_HOSTS_PARTS_H

#include "hosts/hosts.h"

// Lists the cohorts, or says why the model cannot be run with particles.
bool cohorts_read(Hosts *hosts, Error *error);
bool motion_read(const SettingReader *reader, Hosts *hosts);
bool placement_read(const SettingReader *reader, Hosts *hosts);
bool hosts_lower(Plan *plan, Error *error);

// A setting's value for each cohort, or NULL where it has none. If `keyed`, the setting maps
// compartments, elements of them and `default` to values; otherwise it is one value for all.
const YamlNode **targets_share_out(const Hosts *hosts, const YamlNode *setting, bool keyed,
                                   Error *error);

#endif
