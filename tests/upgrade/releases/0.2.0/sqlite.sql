BEGIN TRANSACTION;
CREATE TABLE "api_identity" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "issuer" varchar(500) NOT NULL, "subject" varchar(255) NOT NULL, "user_id" integer NOT NULL UNIQUE REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "identity_once" UNIQUE ("issuer", "subject"));
INSERT INTO "api_identity" VALUES(1,'http://127.0.0.1:41779','17',2);
CREATE TABLE "api_role" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "kind" varchar(10) NOT NULL, "queue" varchar(2100) NOT NULL, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "role_once" UNIQUE ("user_id", "kind", "queue"));
INSERT INTO "api_role" VALUES(1,'lead','root.ml',2);
CREATE TABLE "api_token" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(100) NOT NULL, "digest" varchar(64) NOT NULL UNIQUE, "provisioned" bool NOT NULL, "created" datetime NOT NULL, "expires" datetime NULL, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "read_only" bool DEFAULT 0 NOT NULL, "parent_id" bigint NULL);
INSERT INTO "api_token" VALUES(1,'BERTHLINE_ADMIN_TOKEN','c0f82cf6b2a16f8ef36fce08a5844bc51543a2255bc081fcc32cf0b0ed46329a',1,'2026-12-26 10:50:50.426116',NULL,1,0,NULL);
INSERT INTO "api_token" VALUES(2,'grafana','30cfc95fa594f2dc5a564cdca7780ccd9e7b50809669565f171626b5f472bbec',0,'2026-12-26 10:51:45.070917','2027-01-25 10:51:44.552943',1,1,1);
CREATE TABLE "auth_group" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(150) NOT NULL UNIQUE);
CREATE TABLE "auth_group_permissions" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "group_id" integer NOT NULL REFERENCES "auth_group" ("id") DEFERRABLE INITIALLY DEFERRED, "permission_id" integer NOT NULL REFERENCES "auth_permission" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "auth_permission" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "content_type_id" integer NOT NULL REFERENCES "django_content_type" ("id") DEFERRABLE INITIALLY DEFERRED, "codename" varchar(100) NOT NULL, "name" varchar(255) NOT NULL);
INSERT INTO "auth_permission" VALUES(1,1,'add_configrevision','Can add configuration revision');
INSERT INTO "auth_permission" VALUES(2,1,'change_configrevision','Can change configuration revision');
INSERT INTO "auth_permission" VALUES(3,1,'delete_configrevision','Can delete configuration revision');
INSERT INTO "auth_permission" VALUES(4,1,'view_configrevision','Can view configuration revision');
INSERT INTO "auth_permission" VALUES(5,2,'add_leader','Can add leader');
INSERT INTO "auth_permission" VALUES(6,2,'change_leader','Can change leader');
INSERT INTO "auth_permission" VALUES(7,2,'delete_leader','Can delete leader');
INSERT INTO "auth_permission" VALUES(8,2,'view_leader','Can view leader');
INSERT INTO "auth_permission" VALUES(9,3,'add_node','Can add node');
INSERT INTO "auth_permission" VALUES(10,3,'change_node','Can change node');
INSERT INTO "auth_permission" VALUES(11,3,'delete_node','Can delete node');
INSERT INTO "auth_permission" VALUES(12,3,'view_node','Can view node');
INSERT INTO "auth_permission" VALUES(13,4,'add_queue','Can add queue');
INSERT INTO "auth_permission" VALUES(14,4,'change_queue','Can change queue');
INSERT INTO "auth_permission" VALUES(15,4,'delete_queue','Can delete queue');
INSERT INTO "auth_permission" VALUES(16,4,'view_queue','Can view queue');
INSERT INTO "auth_permission" VALUES(17,5,'add_reservation','Can add reservation');
INSERT INTO "auth_permission" VALUES(18,5,'change_reservation','Can change reservation');
INSERT INTO "auth_permission" VALUES(19,5,'delete_reservation','Can delete reservation');
INSERT INTO "auth_permission" VALUES(20,5,'view_reservation','Can view reservation');
INSERT INTO "auth_permission" VALUES(21,6,'add_application','Can add application');
INSERT INTO "auth_permission" VALUES(22,6,'change_application','Can change application');
INSERT INTO "auth_permission" VALUES(23,6,'delete_application','Can delete application');
INSERT INTO "auth_permission" VALUES(24,6,'view_application','Can view application');
INSERT INTO "auth_permission" VALUES(25,7,'add_event','Can add event');
INSERT INTO "auth_permission" VALUES(26,7,'change_event','Can change event');
INSERT INTO "auth_permission" VALUES(27,7,'delete_event','Can delete event');
INSERT INTO "auth_permission" VALUES(28,7,'view_event','Can view event');
INSERT INTO "auth_permission" VALUES(29,8,'add_eviction','Can add eviction');
INSERT INTO "auth_permission" VALUES(30,8,'change_eviction','Can change eviction');
INSERT INTO "auth_permission" VALUES(31,8,'delete_eviction','Can delete eviction');
INSERT INTO "auth_permission" VALUES(32,8,'view_eviction','Can view eviction');
INSERT INTO "auth_permission" VALUES(33,9,'add_queuefile','Can add queue file');
INSERT INTO "auth_permission" VALUES(34,9,'change_queuefile','Can change queue file');
INSERT INTO "auth_permission" VALUES(35,9,'delete_queuefile','Can delete queue file');
INSERT INTO "auth_permission" VALUES(36,9,'view_queuefile','Can view queue file');
INSERT INTO "auth_permission" VALUES(37,10,'add_task','Can add task');
INSERT INTO "auth_permission" VALUES(38,10,'change_task','Can change task');
INSERT INTO "auth_permission" VALUES(39,10,'delete_task','Can delete task');
INSERT INTO "auth_permission" VALUES(40,10,'view_task','Can view task');
INSERT INTO "auth_permission" VALUES(41,11,'add_usage','Can add usage');
INSERT INTO "auth_permission" VALUES(42,11,'change_usage','Can change usage');
INSERT INTO "auth_permission" VALUES(43,11,'delete_usage','Can delete usage');
INSERT INTO "auth_permission" VALUES(44,11,'view_usage','Can view usage');
INSERT INTO "auth_permission" VALUES(45,12,'add_usagesample','Can add usage sample');
INSERT INTO "auth_permission" VALUES(46,12,'change_usagesample','Can change usage sample');
INSERT INTO "auth_permission" VALUES(47,12,'delete_usagesample','Can delete usage sample');
INSERT INTO "auth_permission" VALUES(48,12,'view_usagesample','Can view usage sample');
INSERT INTO "auth_permission" VALUES(49,13,'add_predicatefailure','Can add predicate failure');
INSERT INTO "auth_permission" VALUES(50,13,'change_predicatefailure','Can change predicate failure');
INSERT INTO "auth_permission" VALUES(51,13,'delete_predicatefailure','Can delete predicate failure');
INSERT INTO "auth_permission" VALUES(52,13,'view_predicatefailure','Can view predicate failure');
INSERT INTO "auth_permission" VALUES(53,14,'add_causenode','Can add cause node');
INSERT INTO "auth_permission" VALUES(54,14,'change_causenode','Can change cause node');
INSERT INTO "auth_permission" VALUES(55,14,'delete_causenode','Can delete cause node');
INSERT INTO "auth_permission" VALUES(56,14,'view_causenode','Can view cause node');
INSERT INTO "auth_permission" VALUES(57,15,'add_causequeue','Can add cause queue');
INSERT INTO "auth_permission" VALUES(58,15,'change_causequeue','Can change cause queue');
INSERT INTO "auth_permission" VALUES(59,15,'delete_causequeue','Can delete cause queue');
INSERT INTO "auth_permission" VALUES(60,15,'view_causequeue','Can view cause queue');
INSERT INTO "auth_permission" VALUES(61,16,'add_causetask','Can add cause task');
INSERT INTO "auth_permission" VALUES(62,16,'change_causetask','Can change cause task');
INSERT INTO "auth_permission" VALUES(63,16,'delete_causetask','Can delete cause task');
INSERT INTO "auth_permission" VALUES(64,16,'view_causetask','Can view cause task');
INSERT INTO "auth_permission" VALUES(65,17,'add_configchange','Can add config change');
INSERT INTO "auth_permission" VALUES(66,17,'change_configchange','Can change config change');
INSERT INTO "auth_permission" VALUES(67,17,'delete_configchange','Can delete config change');
INSERT INTO "auth_permission" VALUES(68,17,'view_configchange','Can view config change');
INSERT INTO "auth_permission" VALUES(69,18,'add_disagreement','Can add disagreement');
INSERT INTO "auth_permission" VALUES(70,18,'change_disagreement','Can change disagreement');
INSERT INTO "auth_permission" VALUES(71,18,'delete_disagreement','Can delete disagreement');
INSERT INTO "auth_permission" VALUES(72,18,'view_disagreement','Can view disagreement');
INSERT INTO "auth_permission" VALUES(73,19,'add_grant','Can add grant');
INSERT INTO "auth_permission" VALUES(74,19,'change_grant','Can change grant');
INSERT INTO "auth_permission" VALUES(75,19,'delete_grant','Can delete grant');
INSERT INTO "auth_permission" VALUES(76,19,'view_grant','Can view grant');
INSERT INTO "auth_permission" VALUES(77,20,'add_ledgerhorizon','Can add ledger horizon');
INSERT INTO "auth_permission" VALUES(78,20,'change_ledgerhorizon','Can change ledger horizon');
INSERT INTO "auth_permission" VALUES(79,20,'delete_ledgerhorizon','Can delete ledger horizon');
INSERT INTO "auth_permission" VALUES(80,20,'view_ledgerhorizon','Can view ledger horizon');
INSERT INTO "auth_permission" VALUES(81,21,'add_pause','Can add pause');
INSERT INTO "auth_permission" VALUES(82,21,'change_pause','Can change pause');
INSERT INTO "auth_permission" VALUES(83,21,'delete_pause','Can delete pause');
INSERT INTO "auth_permission" VALUES(84,21,'view_pause','Can view pause');
INSERT INTO "auth_permission" VALUES(85,22,'add_question','Can add question');
INSERT INTO "auth_permission" VALUES(86,22,'change_question','Can change question');
INSERT INTO "auth_permission" VALUES(87,22,'delete_question','Can delete question');
INSERT INTO "auth_permission" VALUES(88,22,'view_question','Can view question');
INSERT INTO "auth_permission" VALUES(89,23,'add_usageinterval','Can add usage interval');
INSERT INTO "auth_permission" VALUES(90,23,'change_usageinterval','Can change usage interval');
INSERT INTO "auth_permission" VALUES(91,23,'delete_usageinterval','Can delete usage interval');
INSERT INTO "auth_permission" VALUES(92,23,'view_usageinterval','Can view usage interval');
INSERT INTO "auth_permission" VALUES(93,24,'add_usagetotal','Can add usage total');
INSERT INTO "auth_permission" VALUES(94,24,'change_usagetotal','Can change usage total');
INSERT INTO "auth_permission" VALUES(95,24,'delete_usagetotal','Can delete usage total');
INSERT INTO "auth_permission" VALUES(96,24,'view_usagetotal','Can view usage total');
INSERT INTO "auth_permission" VALUES(97,25,'add_waitcause','Can add wait cause');
INSERT INTO "auth_permission" VALUES(98,25,'change_waitcause','Can change wait cause');
INSERT INTO "auth_permission" VALUES(99,25,'delete_waitcause','Can delete wait cause');
INSERT INTO "auth_permission" VALUES(100,25,'view_waitcause','Can view wait cause');
INSERT INTO "auth_permission" VALUES(101,26,'add_gap','Can add gap');
INSERT INTO "auth_permission" VALUES(102,26,'change_gap','Can change gap');
INSERT INTO "auth_permission" VALUES(103,26,'delete_gap','Can delete gap');
INSERT INTO "auth_permission" VALUES(104,26,'view_gap','Can view gap');
INSERT INTO "auth_permission" VALUES(105,27,'add_token','Can add token');
INSERT INTO "auth_permission" VALUES(106,27,'change_token','Can change token');
INSERT INTO "auth_permission" VALUES(107,27,'delete_token','Can delete token');
INSERT INTO "auth_permission" VALUES(108,27,'view_token','Can view token');
INSERT INTO "auth_permission" VALUES(109,28,'add_identity','Can add identity');
INSERT INTO "auth_permission" VALUES(110,28,'change_identity','Can change identity');
INSERT INTO "auth_permission" VALUES(111,28,'delete_identity','Can delete identity');
INSERT INTO "auth_permission" VALUES(112,28,'view_identity','Can view identity');
INSERT INTO "auth_permission" VALUES(113,29,'add_role','Can add role');
INSERT INTO "auth_permission" VALUES(114,29,'change_role','Can change role');
INSERT INTO "auth_permission" VALUES(115,29,'delete_role','Can delete role');
INSERT INTO "auth_permission" VALUES(116,29,'view_role','Can view role');
INSERT INTO "auth_permission" VALUES(117,30,'add_logentry','Can add log entry');
INSERT INTO "auth_permission" VALUES(118,30,'change_logentry','Can change log entry');
INSERT INTO "auth_permission" VALUES(119,30,'delete_logentry','Can delete log entry');
INSERT INTO "auth_permission" VALUES(120,30,'view_logentry','Can view log entry');
INSERT INTO "auth_permission" VALUES(121,31,'add_permission','Can add permission');
INSERT INTO "auth_permission" VALUES(122,31,'change_permission','Can change permission');
INSERT INTO "auth_permission" VALUES(123,31,'delete_permission','Can delete permission');
INSERT INTO "auth_permission" VALUES(124,31,'view_permission','Can view permission');
INSERT INTO "auth_permission" VALUES(125,32,'add_group','Can add group');
INSERT INTO "auth_permission" VALUES(126,32,'change_group','Can change group');
INSERT INTO "auth_permission" VALUES(127,32,'delete_group','Can delete group');
INSERT INTO "auth_permission" VALUES(128,32,'view_group','Can view group');
INSERT INTO "auth_permission" VALUES(129,33,'add_user','Can add user');
INSERT INTO "auth_permission" VALUES(130,33,'change_user','Can change user');
INSERT INTO "auth_permission" VALUES(131,33,'delete_user','Can delete user');
INSERT INTO "auth_permission" VALUES(132,33,'view_user','Can view user');
INSERT INTO "auth_permission" VALUES(133,34,'add_contenttype','Can add content type');
INSERT INTO "auth_permission" VALUES(134,34,'change_contenttype','Can change content type');
INSERT INTO "auth_permission" VALUES(135,34,'delete_contenttype','Can delete content type');
INSERT INTO "auth_permission" VALUES(136,34,'view_contenttype','Can view content type');
INSERT INTO "auth_permission" VALUES(137,35,'add_session','Can add session');
INSERT INTO "auth_permission" VALUES(138,35,'change_session','Can change session');
INSERT INTO "auth_permission" VALUES(139,35,'delete_session','Can delete session');
INSERT INTO "auth_permission" VALUES(140,35,'view_session','Can view session');
INSERT INTO "auth_permission" VALUES(141,36,'add_accessattempt','Can add access attempt');
INSERT INTO "auth_permission" VALUES(142,36,'change_accessattempt','Can change access attempt');
INSERT INTO "auth_permission" VALUES(143,36,'delete_accessattempt','Can delete access attempt');
INSERT INTO "auth_permission" VALUES(144,36,'view_accessattempt','Can view access attempt');
INSERT INTO "auth_permission" VALUES(145,37,'add_accesslog','Can add access log');
INSERT INTO "auth_permission" VALUES(146,37,'change_accesslog','Can change access log');
INSERT INTO "auth_permission" VALUES(147,37,'delete_accesslog','Can delete access log');
INSERT INTO "auth_permission" VALUES(148,37,'view_accesslog','Can view access log');
INSERT INTO "auth_permission" VALUES(149,38,'add_accessfailurelog','Can add access failure');
INSERT INTO "auth_permission" VALUES(150,38,'change_accessfailurelog','Can change access failure');
INSERT INTO "auth_permission" VALUES(151,38,'delete_accessfailurelog','Can delete access failure');
INSERT INTO "auth_permission" VALUES(152,38,'view_accessfailurelog','Can view access failure');
INSERT INTO "auth_permission" VALUES(153,39,'add_accessattemptexpiration','Can add access attempt expiration');
INSERT INTO "auth_permission" VALUES(154,39,'change_accessattemptexpiration','Can change access attempt expiration');
INSERT INTO "auth_permission" VALUES(155,39,'delete_accessattemptexpiration','Can delete access attempt expiration');
INSERT INTO "auth_permission" VALUES(156,39,'view_accessattemptexpiration','Can view access attempt expiration');
CREATE TABLE "auth_user" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "password" varchar(128) NOT NULL, "last_login" datetime NULL, "is_superuser" bool NOT NULL, "username" varchar(150) NOT NULL UNIQUE, "last_name" varchar(150) NOT NULL, "email" varchar(254) NOT NULL, "is_staff" bool NOT NULL, "is_active" bool NOT NULL, "date_joined" datetime NOT NULL, "first_name" varchar(150) NOT NULL);
INSERT INTO "auth_user" VALUES(1,'pbkdf2_sha256$1000000$hsh4ZoehLhXztxqOTucBf4$KQSsVGjWuUI3uZXAktm7ZkmIwFkAAUuG3LmSC0RTWA0=','2026-12-26 10:51:48.167320',1,'admin','','',1,1,'2026-12-26 10:50:47.805412','');
INSERT INTO "auth_user" VALUES(2,'!0HJBb2CCaVZBtvcG2dwWHmHZkVEprfqnbdWez7bS','2026-12-26 10:51:45.538159',0,'mia','','',0,1,'2026-12-26 10:51:45.363767','');
INSERT INTO "auth_user" VALUES(3,'!lgenXKBIPEjO02PPZI4YcyHCCHtUfNrnoxVvm64w',NULL,0,'vic','','',0,1,'2026-12-26 10:51:48.514790','');
CREATE TABLE "auth_user_groups" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "group_id" integer NOT NULL REFERENCES "auth_group" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "auth_user_user_permissions" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "permission_id" integer NOT NULL REFERENCES "auth_permission" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "axes_accessattempt" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_agent" varchar(255) NOT NULL, "ip_address" char(39) NULL, "username" varchar(255) NULL, "http_accept" varchar(1025) NOT NULL, "path_info" varchar(255) NOT NULL, "attempt_time" datetime NOT NULL, "get_data" text NOT NULL, "post_data" text NOT NULL, "failures_since_start" integer unsigned NOT NULL CHECK ("failures_since_start" >= 0));
INSERT INTO "axes_accessattempt" VALUES(1,'python-requests/2.34.2','127.0.0.1','stranger','*/*','/login/','2026-12-26 10:51:47.386693','','username=********************
password=********************
csrfmiddlewaretoken=tktIDs5qvBfqbgLK19Kotb1kEXQ2l7CR',1);
CREATE TABLE "axes_accessattemptexpiration" ("access_attempt_id" integer NOT NULL PRIMARY KEY REFERENCES "axes_accessattempt" ("id") DEFERRABLE INITIALLY DEFERRED, "expires_at" datetime NOT NULL);
CREATE TABLE "axes_accessfailurelog" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_agent" varchar(255) NOT NULL, "ip_address" char(39) NULL, "username" varchar(255) NULL, "http_accept" varchar(1025) NOT NULL, "path_info" varchar(255) NOT NULL, "attempt_time" datetime NOT NULL, "locked_out" bool NOT NULL);
CREATE TABLE "axes_accesslog" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_agent" varchar(255) NOT NULL, "ip_address" char(39) NULL, "username" varchar(255) NULL, "http_accept" varchar(1025) NOT NULL, "path_info" varchar(255) NOT NULL, "attempt_time" datetime NOT NULL, "logout_time" datetime NULL, "session_hash" varchar(64) NOT NULL);
CREATE TABLE "django_admin_log" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "object_id" text NULL, "object_repr" varchar(200) NOT NULL, "action_flag" smallint unsigned NOT NULL CHECK ("action_flag" >= 0), "change_message" text NOT NULL, "content_type_id" integer NULL REFERENCES "django_content_type" ("id") DEFERRABLE INITIALLY DEFERRED, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "action_time" datetime NOT NULL);
INSERT INTO "django_admin_log" VALUES(1,'3','vic',1,'[{"added": {}}]',33,1,'2026-12-26 10:51:48.532899');
CREATE TABLE "django_content_type" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "app_label" varchar(100) NOT NULL, "model" varchar(100) NOT NULL);
INSERT INTO "django_content_type" VALUES(1,'scheduler','configrevision');
INSERT INTO "django_content_type" VALUES(2,'scheduler','leader');
INSERT INTO "django_content_type" VALUES(3,'scheduler','node');
INSERT INTO "django_content_type" VALUES(4,'scheduler','queue');
INSERT INTO "django_content_type" VALUES(5,'scheduler','reservation');
INSERT INTO "django_content_type" VALUES(6,'scheduler','application');
INSERT INTO "django_content_type" VALUES(7,'scheduler','event');
INSERT INTO "django_content_type" VALUES(8,'scheduler','eviction');
INSERT INTO "django_content_type" VALUES(9,'scheduler','queuefile');
INSERT INTO "django_content_type" VALUES(10,'scheduler','task');
INSERT INTO "django_content_type" VALUES(11,'scheduler','usage');
INSERT INTO "django_content_type" VALUES(12,'scheduler','usagesample');
INSERT INTO "django_content_type" VALUES(13,'scheduler','predicatefailure');
INSERT INTO "django_content_type" VALUES(14,'scheduler','causenode');
INSERT INTO "django_content_type" VALUES(15,'scheduler','causequeue');
INSERT INTO "django_content_type" VALUES(16,'scheduler','causetask');
INSERT INTO "django_content_type" VALUES(17,'scheduler','configchange');
INSERT INTO "django_content_type" VALUES(18,'scheduler','disagreement');
INSERT INTO "django_content_type" VALUES(19,'scheduler','grant');
INSERT INTO "django_content_type" VALUES(20,'scheduler','ledgerhorizon');
INSERT INTO "django_content_type" VALUES(21,'scheduler','pause');
INSERT INTO "django_content_type" VALUES(22,'scheduler','question');
INSERT INTO "django_content_type" VALUES(23,'scheduler','usageinterval');
INSERT INTO "django_content_type" VALUES(24,'scheduler','usagetotal');
INSERT INTO "django_content_type" VALUES(25,'scheduler','waitcause');
INSERT INTO "django_content_type" VALUES(26,'scheduler','gap');
INSERT INTO "django_content_type" VALUES(27,'api','token');
INSERT INTO "django_content_type" VALUES(28,'api','identity');
INSERT INTO "django_content_type" VALUES(29,'api','role');
INSERT INTO "django_content_type" VALUES(30,'admin','logentry');
INSERT INTO "django_content_type" VALUES(31,'auth','permission');
INSERT INTO "django_content_type" VALUES(32,'auth','group');
INSERT INTO "django_content_type" VALUES(33,'auth','user');
INSERT INTO "django_content_type" VALUES(34,'contenttypes','contenttype');
INSERT INTO "django_content_type" VALUES(35,'sessions','session');
INSERT INTO "django_content_type" VALUES(36,'axes','accessattempt');
INSERT INTO "django_content_type" VALUES(37,'axes','accesslog');
INSERT INTO "django_content_type" VALUES(38,'axes','accessfailurelog');
INSERT INTO "django_content_type" VALUES(39,'axes','accessattemptexpiration');
CREATE TABLE "django_migrations" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "app" varchar(255) NOT NULL, "name" varchar(255) NOT NULL, "applied" datetime NOT NULL);
INSERT INTO "django_migrations" VALUES(1,'contenttypes','0001_initial','2026-12-26 10:50:43.132005');
INSERT INTO "django_migrations" VALUES(2,'auth','0001_initial','2026-12-26 10:50:43.255663');
INSERT INTO "django_migrations" VALUES(3,'admin','0001_initial','2026-12-26 10:50:43.321284');
INSERT INTO "django_migrations" VALUES(4,'admin','0002_logentry_remove_auto_add','2026-12-26 10:50:43.407337');
INSERT INTO "django_migrations" VALUES(5,'admin','0003_logentry_add_action_flag_choices','2026-12-26 10:50:43.449510');
INSERT INTO "django_migrations" VALUES(6,'api','0001_initial','2026-12-26 10:50:43.523339');
INSERT INTO "django_migrations" VALUES(7,'api','0002_roles','2026-12-26 10:50:43.834086');
INSERT INTO "django_migrations" VALUES(8,'api','0003_earlier_users_see_everything','2026-12-26 10:50:43.904739');
INSERT INTO "django_migrations" VALUES(9,'contenttypes','0002_remove_content_type_name','2026-12-26 10:50:44.154858');
INSERT INTO "django_migrations" VALUES(10,'auth','0002_alter_permission_name_max_length','2026-12-26 10:50:44.229842');
INSERT INTO "django_migrations" VALUES(11,'auth','0003_alter_user_email_max_length','2026-12-26 10:50:44.338916');
INSERT INTO "django_migrations" VALUES(12,'auth','0004_alter_user_username_opts','2026-12-26 10:50:44.386899');
INSERT INTO "django_migrations" VALUES(13,'auth','0005_alter_user_last_login_null','2026-12-26 10:50:44.478092');
INSERT INTO "django_migrations" VALUES(14,'auth','0006_require_contenttypes_0002','2026-12-26 10:50:44.481048');
INSERT INTO "django_migrations" VALUES(15,'auth','0007_alter_validators_add_error_messages','2026-12-26 10:50:44.529642');
INSERT INTO "django_migrations" VALUES(16,'auth','0008_alter_user_username_max_length','2026-12-26 10:50:44.620681');
INSERT INTO "django_migrations" VALUES(17,'auth','0009_alter_user_last_name_max_length','2026-12-26 10:50:44.697803');
INSERT INTO "django_migrations" VALUES(18,'auth','0010_alter_group_name_max_length','2026-12-26 10:50:44.761966');
INSERT INTO "django_migrations" VALUES(19,'auth','0011_update_proxy_permissions','2026-12-26 10:50:44.807992');
INSERT INTO "django_migrations" VALUES(20,'auth','0012_alter_user_first_name_max_length','2026-12-26 10:50:44.873264');
INSERT INTO "django_migrations" VALUES(21,'axes','0001_initial','2026-12-26 10:50:44.906922');
INSERT INTO "django_migrations" VALUES(22,'axes','0002_auto_20151217_2044','2026-12-26 10:50:45.112760');
INSERT INTO "django_migrations" VALUES(23,'axes','0003_auto_20160322_0929','2026-12-26 10:50:45.179961');
INSERT INTO "django_migrations" VALUES(24,'axes','0004_auto_20181024_1538','2026-12-26 10:50:45.240524');
INSERT INTO "django_migrations" VALUES(25,'axes','0005_remove_accessattempt_trusted','2026-12-26 10:50:45.273290');
INSERT INTO "django_migrations" VALUES(26,'axes','0006_remove_accesslog_trusted','2026-12-26 10:50:45.336395');
INSERT INTO "django_migrations" VALUES(27,'axes','0007_alter_accessattempt_unique_together','2026-12-26 10:50:45.418372');
INSERT INTO "django_migrations" VALUES(28,'axes','0008_accessfailurelog','2026-12-26 10:50:45.448526');
INSERT INTO "django_migrations" VALUES(29,'axes','0009_add_session_hash','2026-12-26 10:50:45.483817');
INSERT INTO "django_migrations" VALUES(30,'axes','0010_accessattemptexpiration','2026-12-26 10:50:45.503836');
INSERT INTO "django_migrations" VALUES(31,'scheduler','0001_initial','2026-12-26 10:50:45.739446');
INSERT INTO "django_migrations" VALUES(32,'scheduler','0002_console','2026-12-26 10:50:47.146948');
INSERT INTO "django_migrations" VALUES(33,'scheduler','0003_gaps','2026-12-26 10:50:47.149916');
INSERT INTO "django_migrations" VALUES(34,'sessions','0001_initial','2026-12-26 10:50:47.171001');
CREATE TABLE "django_session" ("session_key" varchar(40) NOT NULL PRIMARY KEY, "session_data" text NOT NULL, "expire_date" datetime NOT NULL);
INSERT INTO "django_session" VALUES('5clfx0o5h792az6jgr1mfzg9ui4ympjl','.eJxVjEEOwiAQRe_C2hAYZdpx6d4zkIEBqRpISrsy3l2bdKHb_977L-V5XYpfe5r9JOqsQB1-t8DxkeoG5M711nRsdZmnoDdF77Tra5P0vOzu30HhXr61s4kjkqBJYoNBZhQhJmssxOGYR6BAAZ0TA5CJLeOQR3eyYBgQQL0_6lA3YA:1xhPNJ:xJPqwlmrrWFYFSwNT9kHRJ-u_WM3P7WR8xA8ccmW1bk','2027-01-09 10:51:45.574002');
INSERT INTO "django_session" VALUES('qlxwasnry4fixyzf0imdyuqq32uf7ads','.eJxVjDsOwjAQBe_iGlmO119Kes5gObtrHECOFCcV4u4QKQW0b2beS6S8rTVtnZc0kTiLQZx-tzHjg9sO6J7bbZY4t3WZRrkr8qBdXmfi5-Vw_w5q7vVbc-DoEG224CIbAxGVIg2WQJng2YArygVE5xQVHW3wyEWTHdADRCPeH9C7Ny0:1xhPNM:7G8LKIkkV-dPnZzDHo9AdOc9OJKLbBNHr4DA2BsgSoU','2027-01-09 10:51:48.170689');
CREATE TABLE "scheduler_application" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "epoch" bigint NOT NULL, "namespace" text NOT NULL, "name" text NOT NULL, "queue" text NOT NULL, "user" text NOT NULL, "group" text NOT NULL, "submitted" datetime NOT NULL, "running" bool NOT NULL, "allocated" text NOT NULL CHECK ((JSON_VALID("allocated") OR "allocated" IS NULL)), "pending" text NOT NULL CHECK ((JSON_VALID("pending") OR "pending" IS NULL)), "gang_state" text NOT NULL, "gang_size" bigint NOT NULL, "gang_members" bigint NOT NULL, "gang_placeholders" bigint NOT NULL, "gang_fitting" bigint NOT NULL, "gang_deadline" datetime NULL, CONSTRAINT "application_key" UNIQUE ("name", "namespace"));
INSERT INTO "scheduler_application" VALUES(3,2,'default','nightly','root.batch','raj','etl','2026-12-26 10:51:14',1,'{"cpu":500,"memory":67108864,"pods":1}','{"cpu":9000,"memory":67108864,"pods":1}','',0,0,0,0,NULL);
INSERT INTO "scheduler_application" VALUES(4,2,'default','vision','root.ml','mia','','2026-12-26 10:51:13',1,'{"cpu":2000,"memory":1073741824,"pods":1}','{}','',0,0,0,0,NULL);
INSERT INTO "scheduler_application" VALUES(7,2,'default','auto-root.ml-mia','root.ml','mia','','2026-12-26 10:51:14',0,'{}','{"cpu":3000,"memory":67108864,"pods":1}','',0,0,0,0,NULL);
CREATE TABLE "scheduler_causenode" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" text NOT NULL, "first_seen" datetime NOT NULL, "cause_id" bigint NOT NULL REFERENCES "scheduler_waitcause" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "cause_node_once" UNIQUE ("cause_id", "name"));
INSERT INTO "scheduler_causenode" VALUES(1,'n1','2026-12-26 10:51:13.550974',2);
CREATE TABLE "scheduler_causequeue" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "queue" text NOT NULL, "tasks" bigint NOT NULL, "first_seen" datetime NOT NULL, "cause_id" bigint NOT NULL REFERENCES "scheduler_waitcause" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "cause_queue_once" UNIQUE ("cause_id", "queue"));
INSERT INTO "scheduler_causequeue" VALUES(1,'root.batch',2,'2026-12-26 10:50:52.263079',1);
INSERT INTO "scheduler_causequeue" VALUES(2,'root.ml',2,'2026-12-26 10:51:13.550974',2);
INSERT INTO "scheduler_causequeue" VALUES(3,'root.ml',1,'2026-12-26 10:51:14.117869',3);
CREATE TABLE "scheduler_causetask" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uid" text NOT NULL, "queue" text NOT NULL, "first_seen" datetime NOT NULL, "cause_id" bigint NOT NULL REFERENCES "scheduler_waitcause" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "cause_task_once" UNIQUE ("cause_id", "uid"));
INSERT INTO "scheduler_causetask" VALUES(1,'5c48b676-218d-47a7-8b2e-fe0262ce0fbc','root.batch','2026-12-26 10:50:52.263079',1);
INSERT INTO "scheduler_causetask" VALUES(2,'d64a35f7-79a5-4533-834d-17c6341be47d','root.ml','2026-12-26 10:51:13.550974',2);
INSERT INTO "scheduler_causetask" VALUES(3,'d64a35f7-79a5-4533-834d-17c6341be47d','root.ml','2026-12-26 10:51:14.117869',3);
INSERT INTO "scheduler_causetask" VALUES(4,'fdc46302-1d13-42f4-abf1-0cc16c5bf7c5','root.ml','2026-12-26 10:51:14.398884',2);
INSERT INTO "scheduler_causetask" VALUES(5,'94f1ec6f-d68d-45a5-9375-ee05610465ae','root.batch','2026-12-26 10:51:14.398884',1);
CREATE TABLE "scheduler_configchange" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "line" integer NOT NULL, "queue" text NOT NULL, "setting" text NOT NULL, "before" text NOT NULL, "after" text NOT NULL, "revision_id" bigint NOT NULL REFERENCES "scheduler_configrevision" ("number") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "change_once" UNIQUE ("revision_id", "line"));
INSERT INTO "scheduler_configchange" VALUES(1,0,'','placement rule 1','provided','',1);
INSERT INTO "scheduler_configchange" VALUES(2,1,'','placement rule 2','tag namespace, may create','',1);
INSERT INTO "scheduler_configchange" VALUES(3,2,'root.batch','added','','',1);
INSERT INTO "scheduler_configchange" VALUES(4,3,'root.batch','max cpu','','4',1);
INSERT INTO "scheduler_configchange" VALUES(5,4,'root.batch','limit of group etl','','applications=5',1);
INSERT INTO "scheduler_configchange" VALUES(6,5,'root.ml','added','','',1);
INSERT INTO "scheduler_configchange" VALUES(7,6,'root.ml','guaranteed cpu','','2',1);
INSERT INTO "scheduler_configchange" VALUES(8,7,'root.ml','property preemption.delay','','1s',1);
INSERT INTO "scheduler_configchange" VALUES(9,8,'root.ml','property reservation.delay','','30s',1);
INSERT INTO "scheduler_configchange" VALUES(10,0,'root.ml','max memory','','8Gi',2);
CREATE TABLE "scheduler_configrevision" ("number" bigint NOT NULL PRIMARY KEY, "text" text NOT NULL, "warnings" text NOT NULL CHECK ((JSON_VALID("warnings") OR "warnings" IS NULL)), "author" text NOT NULL, "reason" text NOT NULL, "created" datetime NOT NULL);
INSERT INTO "scheduler_configrevision" VALUES(1,'partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: batch
            resources: {max: {vcore: 4}}
            limits: [{groups: [etl], maxapplications: 5}]
          - name: ml
            resources: {guaranteed: {vcore: 2}}
            properties: {preemption.delay: 1s, reservation.delay: 30s}
','[]','--queues','Imported queues.yaml','2026-12-26 10:50:47.529469');
INSERT INTO "scheduler_configrevision" VALUES(2,'partitions:
- name: default
  queues:
  - name: root
    parent: true
    submitacl: ''*''
    queues:
    - name: batch
      resources:
        max:
          vcore: 4
      limits:
      - groups:
        - etl
        maxapplications: 5
    - name: ml
      resources:
        guaranteed:
          vcore: 2
        max:
          memory: 8Gi
      properties:
        preemption.delay: 1s
        reservation.delay: 30s
','[]','admin','Café → 東京','2026-12-26 10:51:44.630566');
CREATE TABLE "scheduler_disagreement" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "epoch" bigint NOT NULL, "kind" text NOT NULL, "uid" text NOT NULL, "namespace" text NOT NULL, "name" text NOT NULL, "queue" text NOT NULL, "application" text NOT NULL, "user" text NOT NULL, "node" text NOT NULL, "cause_kind" text NOT NULL, "cause_queue" text NOT NULL, "cause_subject" text NOT NULL, "cause_resource" text NOT NULL, "message" text NOT NULL, "since" datetime NOT NULL, "until" datetime NULL, "outcome" text NOT NULL, CONSTRAINT "disagreement_once" UNIQUE ("uid", "kind"));
INSERT INTO "scheduler_disagreement" VALUES(1,1,'would_hold','5c48b676-218d-47a7-8b2e-fe0262ce0fbc','default','unmetered','root.batch','auto-root.batch-nobody','nobody','n1','queue','root.batch','','cpu','queue root.batch has a cpu limit of 4 cores, with 0 cores in use; this pod needs 5 cores','2026-12-26 10:50:52.385867','2026-12-26 10:50:52.385867','bound');
CREATE TABLE "scheduler_event" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "at" datetime NOT NULL, "kind" text NOT NULL, "subject" text NOT NULL, "change" text NOT NULL, "queue" text NOT NULL, "message" text NOT NULL, "resources" text NOT NULL CHECK ((JSON_VALID("resources") OR "resources" IS NULL)));
INSERT INTO "scheduler_event" VALUES(1,'2026-12-26 10:50:48.786749','scheduler','','info','','scheduling under revision 1: 1 nodes and 0 pods','{}');
INSERT INTO "scheduler_event" VALUES(2,'2026-12-26 10:50:52.160949','task','5c48b676-218d-47a7-8b2e-fe0262ce0fbc','pending','root.batch','','{}');
INSERT INTO "scheduler_event" VALUES(3,'2026-12-26 10:50:52.160949','task','5c48b676-218d-47a7-8b2e-fe0262ce0fbc','skipped','root.batch','queue root.batch has a cpu limit of 4 cores, with 0 cores in use; this pod needs 5 cores','{}');
INSERT INTO "scheduler_event" VALUES(4,'2026-12-26 10:50:52.385867','user','nobody','increase','root.batch','','{"cpu":5000,"memory":67108864,"pods":1}');
INSERT INTO "scheduler_event" VALUES(5,'2026-12-26 10:50:52.385867','task','5c48b676-218d-47a7-8b2e-fe0262ce0fbc','bound','root.batch','','{}');
INSERT INTO "scheduler_event" VALUES(6,'2026-12-26 10:50:52.593613','scheduler','','gap','','Records up to 2026-12-26 10:51:12 UTC may be missing from the history, because the scheduler or its database was interrupted.','{}');
INSERT INTO "scheduler_event" VALUES(7,'2026-12-26 10:51:12.016413','scheduler','','info','','scheduling under revision 1: 1 nodes and 0 pods','{}');
INSERT INTO "scheduler_event" VALUES(8,'2026-12-26 10:50:52.593613','task','5c48b676-218d-47a7-8b2e-fe0262ce0fbc','finished','root.batch','It ended while no scheduler was recording.','{}');
INSERT INTO "scheduler_event" VALUES(9,'2026-12-26 10:51:13.246801','task','2dc261eb-90eb-44f0-87e7-cba0f301dd22','pending','root.batch','','{}');
INSERT INTO "scheduler_event" VALUES(10,'2026-12-26 10:51:13.246801','user','raj','increase','root.batch','','{"cpu":3000,"memory":67108864,"pods":1}');
INSERT INTO "scheduler_event" VALUES(11,'2026-12-26 10:51:13.246801','group','etl','increase','root.batch','','{"cpu":3000,"memory":67108864,"pods":1}');
INSERT INTO "scheduler_event" VALUES(12,'2026-12-26 10:51:13.246801','task','2dc261eb-90eb-44f0-87e7-cba0f301dd22','assumed','root.batch','n1','{}');
INSERT INTO "scheduler_event" VALUES(13,'2026-12-26 10:51:13.286376','task','2dc261eb-90eb-44f0-87e7-cba0f301dd22','bound','root.batch','n1','{}');
INSERT INTO "scheduler_event" VALUES(14,'2026-12-26 10:51:13.310278','task','d64a35f7-79a5-4533-834d-17c6341be47d','pending','root.ml','','{}');
INSERT INTO "scheduler_event" VALUES(15,'2026-12-26 10:51:13.310278','task','d64a35f7-79a5-4533-834d-17c6341be47d','unschedulable','root.ml','All predicates failed for request ''d64a35f7-79a5-4533-834d-17c6341be47d'': Insufficient cpu (1x)','{}');
INSERT INTO "scheduler_event" VALUES(16,'2026-12-26 10:51:14.060668','task','d64a35f7-79a5-4533-834d-17c6341be47d','pending','root.ml','room is being made for it: waiting for 1 pod(s) to leave','{}');
INSERT INTO "scheduler_event" VALUES(17,'2026-12-26 10:51:14.142649','user','raj','decrease','root.batch','','{"cpu":3000,"memory":67108864,"pods":1}');
INSERT INTO "scheduler_event" VALUES(18,'2026-12-26 10:51:14.142649','group','etl','decrease','root.batch','','{"cpu":3000,"memory":67108864,"pods":1}');
INSERT INTO "scheduler_event" VALUES(19,'2026-12-26 10:51:14.142649','task','2dc261eb-90eb-44f0-87e7-cba0f301dd22','finished','root.batch','','{}');
INSERT INTO "scheduler_event" VALUES(20,'2026-12-26 10:51:14.142649','user','mia','increase','root.ml','','{"cpu":2000,"memory":1073741824,"pods":1}');
INSERT INTO "scheduler_event" VALUES(21,'2026-12-26 10:51:14.142649','task','d64a35f7-79a5-4533-834d-17c6341be47d','assumed','root.ml','n1','{}');
INSERT INTO "scheduler_event" VALUES(22,'2026-12-26 10:51:14.160126','task','d64a35f7-79a5-4533-834d-17c6341be47d','bound','root.ml','n1','{}');
INSERT INTO "scheduler_event" VALUES(23,'2026-12-26 10:51:14.358619','task','fdc46302-1d13-42f4-abf1-0cc16c5bf7c5','pending','root.ml','','{}');
INSERT INTO "scheduler_event" VALUES(24,'2026-12-26 10:51:14.358619','task','fdc46302-1d13-42f4-abf1-0cc16c5bf7c5','unschedulable','root.ml','All predicates failed for request ''fdc46302-1d13-42f4-abf1-0cc16c5bf7c5'': Insufficient cpu (1x)','{}');
INSERT INTO "scheduler_event" VALUES(25,'2026-12-26 10:51:14.391901','task','94f1ec6f-d68d-45a5-9375-ee05610465ae','pending','root.batch','','{}');
INSERT INTO "scheduler_event" VALUES(26,'2026-12-26 10:51:14.391901','task','94f1ec6f-d68d-45a5-9375-ee05610465ae','skipped','root.batch','queue root.batch has a cpu limit of 4 cores, with 0 cores in use; this pod needs 9 cores','{}');
INSERT INTO "scheduler_event" VALUES(27,'2026-12-26 10:51:14.448771','task','5d161b5b-c44b-4e46-a3c3-a63eaa834148','pending','root.batch','','{}');
INSERT INTO "scheduler_event" VALUES(28,'2026-12-26 10:51:14.448771','user','raj','increase','root.batch','','{"cpu":500,"memory":67108864,"pods":1}');
INSERT INTO "scheduler_event" VALUES(29,'2026-12-26 10:51:14.448771','group','etl','increase','root.batch','','{"cpu":500,"memory":67108864,"pods":1}');
INSERT INTO "scheduler_event" VALUES(30,'2026-12-26 10:51:14.448771','task','5d161b5b-c44b-4e46-a3c3-a63eaa834148','assumed','root.batch','n1','{}');
INSERT INTO "scheduler_event" VALUES(31,'2026-12-26 10:51:14.479986','task','5d161b5b-c44b-4e46-a3c3-a63eaa834148','bound','root.batch','n1','{}');
CREATE TABLE "scheduler_eviction" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "at" datetime NOT NULL, "rule" text NOT NULL, "message" text NOT NULL, "node" text NOT NULL, "victim_started" datetime NOT NULL, "victim" text NOT NULL CHECK ((JSON_VALID("victim") OR "victim" IS NULL)), "asker" text NULL CHECK ((JSON_VALID("asker") OR "asker" IS NULL)), "queue" text NOT NULL, "victim_uid" text NOT NULL, "asker_queue" text NOT NULL, "asker_uid" text NOT NULL);
INSERT INTO "scheduler_eviction" VALUES(1,'2026-12-26 10:51:14.056606','guarantee','Preempted by default/train, to restore the guarantee of root.ml','n1','2026-12-26 10:51:13.286376','{"uid":"2dc261eb-90eb-44f0-87e7-cba0f301dd22","namespace":"default","name":"victim","application":"nightly","user":"raj","priority":0,"requests":{"cpu":3000,"memory":67108864,"pods":1},"queue":"root.batch","queue_allocated":{"cpu":3000,"memory":67108864,"pods":1},"queue_guaranteed":{},"queue_max":{"cpu":4000}}','{"uid":"d64a35f7-79a5-4533-834d-17c6341be47d","namespace":"default","name":"train","application":"vision","user":"mia","priority":0,"requests":{"cpu":2000,"memory":1073741824,"pods":1},"queue":"root.ml","queue_allocated":{},"queue_guaranteed":{"cpu":2000},"queue_max":{}}','root.batch','2dc261eb-90eb-44f0-87e7-cba0f301dd22','root.ml','d64a35f7-79a5-4533-834d-17c6341be47d');
CREATE TABLE "scheduler_gap" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "kind" text NOT NULL, "since" datetime NOT NULL, "until" datetime NOT NULL);
INSERT INTO "scheduler_gap" VALUES(1,'events','2026-12-26 10:50:52.593613','2026-12-26 10:51:12.018793');
INSERT INTO "scheduler_gap" VALUES(2,'evictions','2026-12-26 10:50:52.593613','2026-12-26 10:51:12.018793');
INSERT INTO "scheduler_gap" VALUES(3,'samples','2026-12-26 10:50:52.593613','2026-12-26 10:51:12.018793');
INSERT INTO "scheduler_gap" VALUES(4,'usage','2026-12-26 10:50:52.593613','2026-12-26 10:51:12.018793');
CREATE TABLE "scheduler_grant" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "queue" text NOT NULL, "author" text NOT NULL, "reason" text NOT NULL, "created" datetime NOT NULL, "ended" datetime NULL, "ended_by" text NOT NULL, "ended_reason" text NOT NULL, "resources" text NOT NULL CHECK ((JSON_VALID("resources") OR "resources" IS NULL)), "until" datetime NOT NULL);
INSERT INTO "scheduler_grant" VALUES(1,'root.batch','admin','Quarter''s end','2026-12-26 10:51:44.720147',NULL,'','','{"cpu": 1500}','2027-01-25 10:51:44.552943');
CREATE TABLE "scheduler_leader" ("id" smallint NOT NULL PRIMARY KEY, "epoch" bigint NOT NULL, "batch" bigint NOT NULL, "active" bool NOT NULL, "heartbeat" datetime NULL, "revision" bigint NULL, "drift" bigint NOT NULL, "problems" text NOT NULL CHECK ((JSON_VALID("problems") OR "problems" IS NULL)), "metrics" text DEFAULT '' NOT NULL, "shadow" bool DEFAULT 0 NOT NULL);
INSERT INTO "scheduler_leader" VALUES(1,2,37,0,'2026-12-26 10:52:12.568260',2,0,'[]','# HELP berthline_wait_seconds From a pod''s creation to the decision to start it.
# TYPE berthline_wait_seconds histogram
berthline_wait_seconds_bucket{le="1.0"} 2.0
berthline_wait_seconds_bucket{le="2.0"} 3.0
berthline_wait_seconds_bucket{le="5.0"} 3.0
berthline_wait_seconds_bucket{le="15.0"} 3.0
berthline_wait_seconds_bucket{le="60.0"} 3.0
berthline_wait_seconds_bucket{le="300.0"} 3.0
berthline_wait_seconds_bucket{le="900.0"} 3.0
berthline_wait_seconds_bucket{le="3600.0"} 3.0
berthline_wait_seconds_bucket{le="14400.0"} 3.0
berthline_wait_seconds_bucket{le="43200.0"} 3.0
berthline_wait_seconds_bucket{le="86400.0"} 3.0
berthline_wait_seconds_bucket{le="+Inf"} 3.0
berthline_wait_seconds_count 3.0
berthline_wait_seconds_sum 1.8445765972137451
# HELP berthline_decision_seconds A cycle''s time for each pod that it started.
# TYPE berthline_decision_seconds histogram
berthline_decision_seconds_bucket{le="0.0001"} 0.0
berthline_decision_seconds_bucket{le="0.00025"} 0.0
berthline_decision_seconds_bucket{le="0.0005"} 0.0
berthline_decision_seconds_bucket{le="0.001"} 1.0
berthline_decision_seconds_bucket{le="0.0025"} 2.0
berthline_decision_seconds_bucket{le="0.005"} 3.0
berthline_decision_seconds_bucket{le="0.01"} 3.0
berthline_decision_seconds_bucket{le="0.025"} 3.0
berthline_decision_seconds_bucket{le="0.1"} 3.0
berthline_decision_seconds_bucket{le="0.25"} 3.0
berthline_decision_seconds_bucket{le="1.0"} 3.0
berthline_decision_seconds_bucket{le="2.5"} 3.0
berthline_decision_seconds_bucket{le="+Inf"} 3.0
berthline_decision_seconds_count 3.0
berthline_decision_seconds_sum 0.005212306976318359
# HELP berthline_bind_seconds From choosing a node to seeing the pod on it.
# TYPE berthline_bind_seconds histogram
berthline_bind_seconds_bucket{le="0.01"} 0.0
berthline_bind_seconds_bucket{le="0.025"} 1.0
berthline_bind_seconds_bucket{le="0.05"} 3.0
berthline_bind_seconds_bucket{le="0.1"} 3.0
berthline_bind_seconds_bucket{le="0.25"} 3.0
berthline_bind_seconds_bucket{le="0.5"} 3.0
berthline_bind_seconds_bucket{le="1.0"} 3.0
berthline_bind_seconds_bucket{le="2.5"} 3.0
berthline_bind_seconds_bucket{le="5.0"} 3.0
berthline_bind_seconds_bucket{le="10.0"} 3.0
berthline_bind_seconds_bucket{le="30.0"} 3.0
berthline_bind_seconds_bucket{le="60.0"} 3.0
berthline_bind_seconds_bucket{le="+Inf"} 3.0
berthline_bind_seconds_count 3.0
berthline_bind_seconds_sum 0.08191132545471191
# HELP yunikorn_scheduler_scheduling_cycle_milliseconds One scheduling cycle. In seconds, as in YuniKorn.
# TYPE yunikorn_scheduler_scheduling_cycle_milliseconds histogram
yunikorn_scheduler_scheduling_cycle_milliseconds_bucket{le="0.0001"} 110.0
yunikorn_scheduler_scheduling_cycle_milliseconds_bucket{le="0.001"} 586.0
yunikorn_scheduler_scheduling_cycle_milliseconds_bucket{le="0.01"} 600.0
yunikorn_scheduler_scheduling_cycle_milliseconds_bucket{le="0.1"} 600.0
yunikorn_scheduler_scheduling_cycle_milliseconds_bucket{le="1.0"} 600.0
yunikorn_scheduler_scheduling_cycle_milliseconds_bucket{le="10.0"} 600.0
yunikorn_scheduler_scheduling_cycle_milliseconds_bucket{le="100.0"} 600.0
yunikorn_scheduler_scheduling_cycle_milliseconds_bucket{le="1000.0"} 600.0
yunikorn_scheduler_scheduling_cycle_milliseconds_bucket{le="+Inf"} 600.0
yunikorn_scheduler_scheduling_cycle_milliseconds_count 600.0
yunikorn_scheduler_scheduling_cycle_milliseconds_sum 0.10998654365539551
# HELP berthline_evictions_total Pods evicted.
# TYPE berthline_evictions_total counter
berthline_evictions_total{rule="guarantee"} 1.0
berthline_evictions_total{rule="priority"} 0.0
berthline_evictions_total{rule="daemonset"} 0.0
berthline_evictions_total{rule="quota"} 0.0
# HELP yunikorn_scheduler_container_allocation_attempt_total Pods that were given a node, that left one, and whose start was refused.
# TYPE yunikorn_scheduler_container_allocation_attempt_total counter
yunikorn_scheduler_container_allocation_attempt_total{state="allocated"} 3.0
yunikorn_scheduler_container_allocation_attempt_total{state="released"} 1.0
yunikorn_scheduler_container_allocation_attempt_total{state="error"} 0.0
# HELP berthline_watch_lag_seconds Age of the oldest accepted binding that the watch has yet to show.
# TYPE berthline_watch_lag_seconds gauge
berthline_watch_lag_seconds 0.0
# HELP berthline_writer_lag_seconds Age of the oldest change that waits for the database.
# TYPE berthline_writer_lag_seconds gauge
berthline_writer_lag_seconds 0.0
',0);
CREATE TABLE "scheduler_ledgerhorizon" ("id" smallint NOT NULL PRIMARY KEY, "intervals" bigint NOT NULL, "totals" bigint NOT NULL);
INSERT INTO "scheduler_ledgerhorizon" VALUES(1,0,0);
CREATE TABLE "scheduler_node" ("epoch" bigint NOT NULL, "name" text NOT NULL PRIMARY KEY, "labels" text NOT NULL CHECK ((JSON_VALID("labels") OR "labels" IS NULL)), "taints" text NOT NULL CHECK ((JSON_VALID("taints") OR "taints" IS NULL)), "cordoned" bool NOT NULL, "allocatable" text NOT NULL CHECK ((JSON_VALID("allocatable") OR "allocatable" IS NULL)), "allocated" text NOT NULL CHECK ((JSON_VALID("allocated") OR "allocated" IS NULL)));
INSERT INTO "scheduler_node" VALUES(2,'n1','{"kubernetes.io/hostname":"n1","pool":"main"}','[]',0,'{"cpu":4000,"memory":17179869184,"pods":110}','{"cpu":2500,"memory":1140850688,"pods":2}');
CREATE TABLE "scheduler_pause" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "queue" text NOT NULL, "author" text NOT NULL, "reason" text NOT NULL, "created" datetime NOT NULL, "ended" datetime NULL, "ended_by" text NOT NULL, "ended_reason" text NOT NULL, "from_above" bool NOT NULL);
INSERT INTO "scheduler_pause" VALUES(1,'root.batch','admin','A "bad" image','2026-12-26 10:51:44.868044','2026-12-26 10:51:44.969178','admin','Mended',1);
CREATE TABLE "scheduler_predicatefailure" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "epoch" bigint NOT NULL, "reason" text NOT NULL, "queue" text NOT NULL, "nodes" bigint NOT NULL, "since" datetime NOT NULL, "task_id" text NOT NULL, CONSTRAINT "failure_once" UNIQUE ("task_id", "reason"));
INSERT INTO "scheduler_predicatefailure" VALUES(2,2,'Insufficient cpu','root.ml',1,'2026-12-26 10:51:14.398884','fdc46302-1d13-42f4-abf1-0cc16c5bf7c5');
CREATE TABLE "scheduler_question" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "kind" text NOT NULL, "digest" text NOT NULL, "body" text NOT NULL, "asked" datetime DEFAULT (STRFTIME('%Y-%m-%d %H:%M:%f', 'NOW')) NOT NULL, "answer" BLOB NULL);
INSERT INTO "scheduler_question" VALUES(1,'Why','25ecc59e13ca1e973f2ddfcc5867dc57966e239310c4e791ab2aa97949f75656','{"type":"Why","uid":"fdc46302-1d13-42f4-abf1-0cc16c5bf7c5","namespace":"","application":""}','2026-12-26 10:51:48.736',X'7B22616E73776572223A7B2274797065223A224578706C616E6174696F6E222C22756964223A2266646334363330322D316431332D343266342D616266312D306363313663356266376335222C226E616D657370616365223A2264656661756C74222C226E616D65223A226C61726765222C227175657565223A22726F6F742E6D6C222C2277616974696E67223A747275652C22626C6F636B657273223A5B7B226B696E64223A226E6F646573222C226D657373616765223A22416C6C2070726564696361746573206661696C656420666F722072657175657374202766646334363330322D316431332D343266342D616266312D306363313663356266376335273A20496E73756666696369656E74206370752028317829222C227175657565223A22222C227375626A656374223A22222C227265736F75726365223A22222C226F7665726472616674223A6E756C6C2C22726561736F6E73223A7B22496E73756666696369656E7420637075223A317D7D5D2C22706F736974696F6E223A312C22696E5F6C696E65223A312C2267616E67223A6E756C6C2C227265736572766564223A7B227265717565737473223A7B22637075223A333030302C226D656D6F7279223A36373130383836342C22706F6473223A317D2C226E6F646573223A5B226E31225D7D2C2272656D656479223A7B227374657073223A5B7B226B696E64223A22726F6F6D222C226D657373616765223A224D616B6520726F6F6D206F6E206E6F6465206E3120666F7220616E6F7468657220312E3520636F726573222C227175657565223A22222C226E6F6465223A226E31222C227375626A656374223A22222C2276616C7565223A6E756C6C2C227265736F7572636573223A7B22637075223A313530307D2C22636F756E74223A307D5D2C22636865636B6564223A747275652C22736D616C6C657374223A747275652C227374617274735F6669727374223A302C226E6F7465223A225472696564206F6E20746865206C6976652073746174653A207769746820746869732C206974207374617274732E227D7D2C226661696C757265223A22227D');
CREATE TABLE "scheduler_queue" ("epoch" bigint NOT NULL, "path" text NOT NULL PRIMARY KEY, "parent" text NOT NULL, "is_parent" bool NOT NULL, "dynamic" bool NOT NULL, "draining" bool NOT NULL, "max" text NOT NULL CHECK ((JSON_VALID("max") OR "max" IS NULL)), "effective_max" text NOT NULL CHECK ((JSON_VALID("effective_max") OR "effective_max" IS NULL)), "guaranteed" text NOT NULL CHECK ((JSON_VALID("guaranteed") OR "guaranteed" IS NULL)), "max_applications" bigint NOT NULL, "properties" text NOT NULL CHECK ((JSON_VALID("properties") OR "properties" IS NULL)), "allocated" text NOT NULL CHECK ((JSON_VALID("allocated") OR "allocated" IS NULL)), "pending" text NOT NULL CHECK ((JSON_VALID("pending") OR "pending" IS NULL)), "running_applications" bigint NOT NULL, "over_quota" bool NOT NULL, "granted" text DEFAULT '{}' NOT NULL CHECK ((JSON_VALID("granted") OR "granted" IS NULL)), "paused" bool DEFAULT 0 NOT NULL);
INSERT INTO "scheduler_queue" VALUES(2,'root','',1,0,0,'{}','{}','{}',0,'{}','{"cpu":2500,"memory":1140850688,"pods":2}','{"cpu":12000,"memory":134217728,"pods":2}',2,0,'{}',0);
INSERT INTO "scheduler_queue" VALUES(2,'root.batch','root',0,0,0,'{"cpu":4000}','{"cpu":5500}','{}',0,'{}','{"cpu":500,"memory":67108864,"pods":1}','{"cpu":9000,"memory":67108864,"pods":1}',1,0,'{"cpu":1500}',0);
INSERT INTO "scheduler_queue" VALUES(2,'root.ml','root',0,0,0,'{"memory":8589934592}','{"memory":8589934592}','{"cpu":2000}',0,'{"preemption.delay":"1s","reservation.delay":"30s"}','{"cpu":2000,"memory":1073741824,"pods":1}','{"cpu":3000,"memory":67108864,"pods":1}',1,0,'{}',0);
CREATE TABLE "scheduler_queuefile" ("id" smallint NOT NULL PRIMARY KEY, "path" text NOT NULL, "digest" text NOT NULL, "problem" text NOT NULL, "revision_id" bigint NULL REFERENCES "scheduler_configrevision" ("number") DEFERRABLE INITIALLY DEFERRED);
INSERT INTO "scheduler_queuefile" VALUES(1,'queues.yaml','326a1ff435230a2aead13e3851f710047552601586bc616c5ff010abcaa974f2','',1);
CREATE TABLE "scheduler_reservation" ("epoch" bigint NOT NULL, "uid" text NOT NULL PRIMARY KEY, "namespace" text NOT NULL, "name" text NOT NULL, "application" text NOT NULL, "queue" text NOT NULL, "kind" text NOT NULL, "since" datetime NOT NULL, "members" bigint NOT NULL, "requests" text NOT NULL CHECK ((JSON_VALID("requests") OR "requests" IS NULL)), "nodes" text NOT NULL CHECK ((JSON_VALID("nodes") OR "nodes" IS NULL)));
INSERT INTO "scheduler_reservation" VALUES(2,'fdc46302-1d13-42f4-abf1-0cc16c5bf7c5','default','large','auto-root.ml-mia','root.ml','starvation','2026-12-26 10:51:45.016170',1,'{"cpu":3000,"memory":67108864,"pods":1}','["n1"]');
CREATE TABLE "scheduler_task" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "epoch" bigint NOT NULL, "uid" text NOT NULL UNIQUE, "namespace" text NOT NULL, "name" text NOT NULL, "queue" text NOT NULL, "application" text NOT NULL, "user" text NOT NULL, "group" text NOT NULL, "state" text NOT NULL, "since" datetime NOT NULL, "created" datetime NOT NULL, "node" text NOT NULL, "priority" bigint NOT NULL, "requests" text NOT NULL CHECK ((JSON_VALID("requests") OR "requests" IS NULL)), "message" text NOT NULL, "cause_kind" text NOT NULL, "cause_queue" text NOT NULL, "cause_subject" text NOT NULL, "cause_resource" text NOT NULL, "cause_amount" bigint NOT NULL, "reasons" text NOT NULL CHECK ((JSON_VALID("reasons") OR "reasons" IS NULL)), "placeholder" bool NOT NULL, "gate_mode" bool NOT NULL, "unmetered_devices" bool NOT NULL);
INSERT INTO "scheduler_task" VALUES(1,1,'5c48b676-218d-47a7-8b2e-fe0262ce0fbc','default','unmetered','root.batch','auto-root.batch-nobody','nobody','','finished','2026-12-26 10:50:52.593613','2026-12-26 10:50:52','n1',0,'{"cpu":5000,"memory":67108864,"pods":1}','It ended while no scheduler was recording.','','','','',0,'{}',0,0,0);
INSERT INTO "scheduler_task" VALUES(3,2,'2dc261eb-90eb-44f0-87e7-cba0f301dd22','default','victim','root.batch','nightly','raj','etl','finished','2026-12-26 10:51:14.142649','2026-12-26 10:51:13','n1',0,'{"cpu":3000,"memory":67108864,"pods":1}','','','','','',0,'{}',0,0,0);
INSERT INTO "scheduler_task" VALUES(4,2,'d64a35f7-79a5-4533-834d-17c6341be47d','default','train','root.ml','vision','mia','','bound','2026-12-26 10:51:14.160126','2026-12-26 10:51:13','n1',0,'{"cpu":2000,"memory":1073741824,"pods":1}','','','','','',0,'{}',0,0,0);
INSERT INTO "scheduler_task" VALUES(9,2,'fdc46302-1d13-42f4-abf1-0cc16c5bf7c5','default','large','root.ml','auto-root.ml-mia','mia','','unschedulable','2026-12-26 10:51:14.358619','2026-12-26 10:51:14','',0,'{"cpu":3000,"memory":67108864,"pods":1}','All predicates failed for request ''fdc46302-1d13-42f4-abf1-0cc16c5bf7c5'': Insufficient cpu (1x)','nodes','','','',0,'{"Insufficient cpu":1}',0,0,0);
INSERT INTO "scheduler_task" VALUES(10,2,'94f1ec6f-d68d-45a5-9375-ee05610465ae','default','over','root.batch','nightly','raj','etl','skipped','2026-12-26 10:51:14.391901','2026-12-26 10:51:14','',0,'{"cpu":9000,"memory":67108864,"pods":1}','queue root.batch has a cpu limit of 5.5 cores, with 0.5 cores in use; this pod needs 9 cores','queue','root.batch','','cpu',9000,'{}',0,0,0);
INSERT INTO "scheduler_task" VALUES(11,2,'5d161b5b-c44b-4e46-a3c3-a63eaa834148','default','small','root.batch','nightly','raj','etl','bound','2026-12-26 10:51:14.479986','2026-12-26 10:51:14','n1',0,'{"cpu":500,"memory":67108864,"pods":1}','','','','','',0,'{}',0,0,0);
CREATE TABLE "scheduler_usage" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "epoch" bigint NOT NULL, "kind" text NOT NULL, "name" text NOT NULL, "queue" text NOT NULL, "used" text NOT NULL CHECK ((JSON_VALID("used") OR "used" IS NULL)), "applications" bigint NOT NULL, "max" text NOT NULL CHECK ((JSON_VALID("max") OR "max" IS NULL)), "max_applications" bigint NOT NULL);
INSERT INTO "scheduler_usage" VALUES(13,2,'user','mia','root.ml','{"cpu":2000,"memory":1073741824,"pods":1}',1,'{}',0);
INSERT INTO "scheduler_usage" VALUES(14,2,'user','mia','root','{"cpu":2000,"memory":1073741824,"pods":1}',1,'{}',0);
INSERT INTO "scheduler_usage" VALUES(15,2,'user','raj','root.batch','{"cpu":500,"memory":67108864,"pods":1}',1,'{}',0);
INSERT INTO "scheduler_usage" VALUES(16,2,'user','raj','root','{"cpu":500,"memory":67108864,"pods":1}',1,'{}',0);
INSERT INTO "scheduler_usage" VALUES(17,2,'group','etl','root.batch','{"cpu":500,"memory":67108864,"pods":1}',1,'{}',5);
INSERT INTO "scheduler_usage" VALUES(18,2,'group','etl','root','{"cpu":500,"memory":67108864,"pods":1}',1,'{}',0);
CREATE TABLE "scheduler_usageinterval" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "queue" text NOT NULL, "user" text NOT NULL, "requests" text NOT NULL, "epoch" bigint NOT NULL, "serial" bigint NOT NULL, "uid" text NOT NULL, "started" bigint NOT NULL, "ended" bigint NULL, "rolled_up" bool DEFAULT 0 NOT NULL, CONSTRAINT "interval_once" UNIQUE ("epoch", "serial"));
INSERT INTO "scheduler_usageinterval" VALUES(1,'root.batch','nobody','{"cpu":5000,"memory":67108864,"pods":1}',1,0,'5c48b676-218d-47a7-8b2e-fe0262ce0fbc',1798282252386,1798282252594,1);
INSERT INTO "scheduler_usageinterval" VALUES(2,'root.batch','raj','{"cpu":3000,"memory":67108864,"pods":1}',2,0,'2dc261eb-90eb-44f0-87e7-cba0f301dd22',1798282273286,1798282274143,1);
INSERT INTO "scheduler_usageinterval" VALUES(4,'root.ml','mia','{"cpu":2000,"memory":1073741824,"pods":1}',2,1,'d64a35f7-79a5-4533-834d-17c6341be47d',1798282274160,NULL,0);
INSERT INTO "scheduler_usageinterval" VALUES(5,'root.batch','raj','{"cpu":500,"memory":67108864,"pods":1}',2,2,'5d161b5b-c44b-4e46-a3c3-a63eaa834148',1798282274480,NULL,0);
CREATE TABLE "scheduler_usagesample" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "queue" text NOT NULL, "at" datetime NOT NULL, "resolution" integer NOT NULL, "allocated" text NOT NULL CHECK ((JSON_VALID("allocated") OR "allocated" IS NULL)), "pending" text NOT NULL CHECK ((JSON_VALID("pending") OR "pending" IS NULL)), "longest_wait" real DEFAULT 0.0 NOT NULL, "starts" bigint DEFAULT 0 NOT NULL, "total_wait" real DEFAULT 0.0 NOT NULL, CONSTRAINT "sample_once" UNIQUE ("queue", "at", "resolution"));
INSERT INTO "scheduler_usagesample" VALUES(1,'root','2026-12-26 10:50:45',5,'{}','{}',0.0,0,0.0);
INSERT INTO "scheduler_usagesample" VALUES(2,'root.batch','2026-12-26 10:50:45',5,'{}','{}',0.0,0,0.0);
INSERT INTO "scheduler_usagesample" VALUES(3,'root.ml','2026-12-26 10:50:45',5,'{}','{}',0.0,0,0.0);
INSERT INTO "scheduler_usagesample" VALUES(4,'root','2026-12-26 10:51:10',5,'{}','{}',0.0,0,0.0);
INSERT INTO "scheduler_usagesample" VALUES(5,'root.batch','2026-12-26 10:51:10',5,'{}','{}',0.0,0,0.0);
INSERT INTO "scheduler_usagesample" VALUES(6,'root.ml','2026-12-26 10:51:10',5,'{}','{}',0.0,0,0.0);
INSERT INTO "scheduler_usagesample" VALUES(7,'root','2026-12-26 10:51:15',5,'{"cpu":2500,"memory":1140850688,"pods":2}','{"cpu":12000,"memory":134217728,"pods":2}',1.16012620925903320312e+00,3,1.92648792266845703125e+00);
INSERT INTO "scheduler_usagesample" VALUES(8,'root.batch','2026-12-26 10:51:15',5,'{"cpu":500,"memory":67108864,"pods":1}','{"cpu":9000,"memory":67108864,"pods":1}',4.79985713958740234375e-01,2,7.66361713409423828125e-01);
INSERT INTO "scheduler_usagesample" VALUES(9,'root.ml','2026-12-26 10:51:15',5,'{"cpu":2000,"memory":1073741824,"pods":1}','{"cpu":3000,"memory":67108864,"pods":1}',1.16012620925903320312e+00,1,1.16012620925903320312e+00);
CREATE TABLE "scheduler_usagetotal" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "queue" text NOT NULL, "user" text NOT NULL, "requests" text NOT NULL, "day" bigint NOT NULL, "digest" text NOT NULL, "milliseconds" bigint NOT NULL, CONSTRAINT "total_once" UNIQUE ("day", "digest"));
INSERT INTO "scheduler_usagetotal" VALUES(1,'root.batch','nobody','{"cpu":5000,"memory":67108864,"pods":1}',1798243200000,'9d8b9b0ea571d47ac559990dd9825946',208);
INSERT INTO "scheduler_usagetotal" VALUES(2,'root.batch','raj','{"cpu":3000,"memory":67108864,"pods":1}',1798243200000,'249ded2e879b75a360701aeeb8e773a3',857);
CREATE TABLE "scheduler_waitcause" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "digest" text NOT NULL, "kind" text NOT NULL, "level" text NOT NULL, "subject" text NOT NULL, "resource" text NOT NULL, "reason" text NOT NULL, "last_seen" datetime NOT NULL, "ended" bool DEFAULT 0 NOT NULL);
INSERT INTO "scheduler_waitcause" VALUES(1,'2868cb1c45e9c1171dfc3fe55626489b','queue','root.batch','','cpu','','2026-12-26 10:52:12.393469',0);
INSERT INTO "scheduler_waitcause" VALUES(2,'7c0eb0edfa0fc2f18a24f417ba08330a','nodes','','','','Insufficient cpu','2026-12-26 10:52:12.393469',0);
INSERT INTO "scheduler_waitcause" VALUES(3,'6c9950cdc9c502d266c05f2673341b61','other','','making room','','','2026-12-26 10:51:14.117869',0);
CREATE UNIQUE INDEX "auth_group_permissions_group_id_permission_id_0cd325b0_uniq" ON "auth_group_permissions" ("group_id", "permission_id");
CREATE INDEX "auth_group_permissions_group_id_b120cbf9" ON "auth_group_permissions" ("group_id");
CREATE INDEX "auth_group_permissions_permission_id_84c5c92e" ON "auth_group_permissions" ("permission_id");
CREATE UNIQUE INDEX "auth_user_groups_user_id_group_id_94350c0c_uniq" ON "auth_user_groups" ("user_id", "group_id");
CREATE INDEX "auth_user_groups_user_id_6a12ed8b" ON "auth_user_groups" ("user_id");
CREATE INDEX "auth_user_groups_group_id_97559544" ON "auth_user_groups" ("group_id");
CREATE UNIQUE INDEX "auth_user_user_permissions_user_id_permission_id_14a6b632_uniq" ON "auth_user_user_permissions" ("user_id", "permission_id");
CREATE INDEX "auth_user_user_permissions_user_id_a95ead1b" ON "auth_user_user_permissions" ("user_id");
CREATE INDEX "auth_user_user_permissions_permission_id_1fbb5f2c" ON "auth_user_user_permissions" ("permission_id");
CREATE INDEX "django_admin_log_content_type_id_c4bce8eb" ON "django_admin_log" ("content_type_id");
CREATE INDEX "django_admin_log_user_id_c564eba6" ON "django_admin_log" ("user_id");
CREATE INDEX "api_token_user_id_b646d2e7" ON "api_token" ("user_id");
CREATE INDEX "api_token_parent_id_0ac460cc" ON "api_token" ("parent_id");
CREATE INDEX "api_role_user_id_741934fe" ON "api_role" ("user_id");
CREATE UNIQUE INDEX "django_content_type_app_label_model_76bd3d3b_uniq" ON "django_content_type" ("app_label", "model");
CREATE UNIQUE INDEX "auth_permission_content_type_id_codename_01ab375a_uniq" ON "auth_permission" ("content_type_id", "codename");
CREATE INDEX "auth_permission_content_type_id_2f476e4b" ON "auth_permission" ("content_type_id");
CREATE INDEX "axes_accessattempt_user_agent_ad89678b" ON "axes_accessattempt" ("user_agent");
CREATE INDEX "axes_accessattempt_ip_address_10922d9c" ON "axes_accessattempt" ("ip_address");
CREATE INDEX "axes_accessattempt_username_3f2d4ca0" ON "axes_accessattempt" ("username");
CREATE UNIQUE INDEX "axes_accessattempt_username_ip_address_user_agent_8ea22282_uniq" ON "axes_accessattempt" ("username", "ip_address", "user_agent");
CREATE INDEX "axes_accessfailurelog_user_agent_ea145dda" ON "axes_accessfailurelog" ("user_agent");
CREATE INDEX "axes_accessfailurelog_ip_address_2e9f5a7f" ON "axes_accessfailurelog" ("ip_address");
CREATE INDEX "axes_accessfailurelog_username_a8b7e8a4" ON "axes_accessfailurelog" ("username");
CREATE INDEX "axes_accesslog_user_agent_0e659004" ON "axes_accesslog" ("user_agent");
CREATE INDEX "axes_accesslog_ip_address_86b417e5" ON "axes_accesslog" ("ip_address");
CREATE INDEX "axes_accesslog_username_df93064b" ON "axes_accesslog" ("username");
CREATE INDEX "application_by_queue" ON "scheduler_application" ("queue");
CREATE INDEX "event_by_subject" ON "scheduler_event" ("subject", "id");
CREATE INDEX "event_by_age" ON "scheduler_event" ("at");
CREATE INDEX "eviction_by_age" ON "scheduler_eviction" ("at");
CREATE INDEX "eviction_by_victim" ON "scheduler_eviction" ("victim_uid");
CREATE INDEX "eviction_by_asker" ON "scheduler_eviction" ("asker_uid");
CREATE INDEX "scheduler_queuefile_revision_id_2aa6d169" ON "scheduler_queuefile" ("revision_id");
CREATE INDEX "task_by_state" ON "scheduler_task" ("state", "id");
CREATE INDEX "task_by_age" ON "scheduler_task" ("state", "since");
CREATE INDEX "task_by_queue" ON "scheduler_task" ("queue", "state");
CREATE INDEX "task_by_node" ON "scheduler_task" ("node");
CREATE INDEX "usage_by_tracker" ON "scheduler_usage" ("kind", "name");
CREATE INDEX "usage_by_queue" ON "scheduler_usage" ("queue");
CREATE INDEX "failure_by_reason" ON "scheduler_predicatefailure" ("reason", "nodes", "since");
CREATE INDEX "scheduler_grant_queue_1e9f5fef" ON "scheduler_grant" ("queue");
CREATE INDEX "scheduler_grant_until_89a381c6" ON "scheduler_grant" ("until");
CREATE INDEX "scheduler_pause_queue_c6219206" ON "scheduler_pause" ("queue");
CREATE INDEX "sample_by_resolution" ON "scheduler_usagesample" ("resolution", "at");
CREATE INDEX "sample_by_age" ON "scheduler_usagesample" ("at");
CREATE INDEX "task_by_application" ON "scheduler_task" ("application", "namespace");
CREATE INDEX "task_by_name" ON "scheduler_task" ("name");
CREATE INDEX "task_by_user" ON "scheduler_task" ("user");
CREATE INDEX "disagreement_by_age" ON "scheduler_disagreement" ("since");
CREATE INDEX "disagreement_by_end" ON "scheduler_disagreement" ("until");
CREATE UNIQUE INDEX "one_pause_in_force" ON "scheduler_pause" ("queue") WHERE "ended" IS NULL;
CREATE INDEX "interval_by_pod" ON "scheduler_usageinterval" ("uid");
CREATE INDEX "interval_not_rolled_up" ON "scheduler_usageinterval" ("id") WHERE NOT "rolled_up";
CREATE INDEX "interval_rolled_up" ON "scheduler_usageinterval" ("ended", "id", "started") WHERE "rolled_up";
CREATE INDEX "cause_by_age" ON "scheduler_waitcause" ("last_seen");
CREATE UNIQUE INDEX "cause_open_once" ON "scheduler_waitcause" ("digest") WHERE NOT "ended";
CREATE INDEX "scheduler_configchange_revision_id_3f9d8626" ON "scheduler_configchange" ("revision_id");
CREATE INDEX "django_session_expire_date_a5c62663" ON "django_session" ("expire_date");
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('django_migrations',34);
INSERT INTO "sqlite_sequence" VALUES('django_admin_log',1);
INSERT INTO "sqlite_sequence" VALUES('api_token',2);
INSERT INTO "sqlite_sequence" VALUES('django_content_type',39);
INSERT INTO "sqlite_sequence" VALUES('auth_permission',156);
INSERT INTO "sqlite_sequence" VALUES('auth_group',0);
INSERT INTO "sqlite_sequence" VALUES('auth_user',3);
INSERT INTO "sqlite_sequence" VALUES('axes_accessattempt',1);
INSERT INTO "sqlite_sequence" VALUES('axes_accesslog',0);
INSERT INTO "sqlite_sequence" VALUES('scheduler_usagesample',9);
INSERT INTO "sqlite_sequence" VALUES('scheduler_disagreement',1);
INSERT INTO "sqlite_sequence" VALUES('scheduler_usageinterval',5);
INSERT INTO "sqlite_sequence" VALUES('scheduler_usagetotal',2);
INSERT INTO "sqlite_sequence" VALUES('scheduler_configchange',10);
INSERT INTO "sqlite_sequence" VALUES('scheduler_causetask',5);
INSERT INTO "sqlite_sequence" VALUES('scheduler_causequeue',5);
INSERT INTO "sqlite_sequence" VALUES('scheduler_causenode',1);
INSERT INTO "sqlite_sequence" VALUES('scheduler_event',31);
INSERT INTO "sqlite_sequence" VALUES('scheduler_task',13);
INSERT INTO "sqlite_sequence" VALUES('scheduler_application',8);
INSERT INTO "sqlite_sequence" VALUES('scheduler_waitcause',5);
INSERT INTO "sqlite_sequence" VALUES('scheduler_usage',18);
INSERT INTO "sqlite_sequence" VALUES('scheduler_gap',4);
INSERT INTO "sqlite_sequence" VALUES('scheduler_predicatefailure',2);
INSERT INTO "sqlite_sequence" VALUES('scheduler_eviction',1);
INSERT INTO "sqlite_sequence" VALUES('scheduler_grant',1);
INSERT INTO "sqlite_sequence" VALUES('scheduler_pause',1);
INSERT INTO "sqlite_sequence" VALUES('api_identity',1);
INSERT INTO "sqlite_sequence" VALUES('api_role',1);
INSERT INTO "sqlite_sequence" VALUES('scheduler_question',1);
COMMIT;
