/* The summary of a `profile` run, which is also MultiQC's custom content. */
#ifndef SEINE_PROFILE_PROFILE_SUMMARY_H
#define SEINE_PROFILE_PROFILE_SUMMARY_H

#include "src/profile/profile_report.h"

json_t *seine_profile_summary(const seine_profile_report *report);

#endif
