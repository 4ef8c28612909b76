# A DROP SUBSCRIPTION that fails must not erase how far a sync worker had got.

use strict;
use warnings FATAL => 'all';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my ($publisher, $subscriber) = map {
	my $node = PostgreSQL::Test::Cluster->new($_);
	$node->init(allows_streaming => 'logical');
	$node->append_conf('postgresql.conf', "autovacuum = off\nwal_retrieve_retry_interval = 50ms");
	$node->start;
	$node->safe_psql('postgres', 'CREATE TABLE t (id int)');
	$node;
} qw(publisher subscriber);

sub wait_until { $_[0]->poll_query_until('postgres', $_[1]) or die "timed out: $_[1]"; }

my $connstr = $publisher->connstr . ' dbname=postgres';
$publisher->safe_psql('postgres', 'CREATE PUBLICATION pub');
$subscriber->safe_psql('postgres', "CREATE SUBSCRIPTION sub CONNECTION '$connstr' PUBLICATION pub");
$publisher->safe_psql('postgres', 'INSERT INTO t VALUES (1); ALTER PUBLICATION pub ADD TABLE t');

# A row waits on the subscriber while an advisory lock on its id is held.
$subscriber->safe_psql('postgres', q{
	CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql
	AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(NEW.id); RETURN NEW; END';
	CREATE TRIGGER gate BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION gate();
	ALTER TABLE t ENABLE ALWAYS TRIGGER gate});
my $held_at = "SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND objid =";
my $gates = $subscriber->background_psql('postgres');
$gates->query_safe('SELECT pg_advisory_lock(1), pg_advisory_lock(3)');

# The sync worker commits row 2, and is held at row 3.
$subscriber->safe_psql('postgres', 'ALTER SUBSCRIPTION sub REFRESH PUBLICATION');
wait_until($subscriber, "$held_at 1");
$publisher->safe_psql('postgres', 'INSERT INTO t VALUES (2); INSERT INTO t VALUES (3)');
$publisher->wait_for_catchup('sub');
$gates->query_safe('SELECT pg_advisory_unlock(1)');
wait_until($subscriber, "$held_at 3");

$publisher->stop('immediate');
$subscriber->psql('postgres', 'DROP SUBSCRIPTION sub') or die 'DROP SUBSCRIPTION did not fail';
$publisher->start;
$gates->quit;

wait_until($subscriber, q{SELECT srsubstate = 'r' FROM pg_subscription_rel});
my $rows = 'SELECT ARRAY(SELECT id FROM t ORDER BY id)';
is($subscriber->safe_psql('postgres', $rows), $publisher->safe_psql('postgres', $rows),
	"t has the publisher's rows");

done_testing();
